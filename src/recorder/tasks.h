/* The processes and threads that are alive now. They know nothing of a profile, and all that
 * belongs to one goes when it ends. Events get lost, so whatever is unknown is made when it is
 * first asked for. */
#pragma once

#include <sys/queue.h>

#include "base/containers/id_table.h"
#include "process/address_space.h"
#include "recorder/raw_event.h"

enum { TASK_NAME_SIZE = 64 };

/* What a process has last asked of the recorder. */
enum task_request { TASK_ASKED_NOTHING, TASK_ASKED_TO_PAUSE, TASK_ASKED_TO_RESUME };

/* What a process hands down through fork and exec. */
struct task_inheritance {
	uint32_t rank; // NO_INDEX outside a parallel job
	enum task_request request;
	uint64_t requested_at;
};

/* One image of a process: exec replaces it. */
struct task_process {
	uint32_t pid, parent_pid;
	uint32_t serial; // unlike a pid, never used again
	uint64_t start_time, end_time;
	bool has_ended;
	char name[TASK_NAME_SIZE];
	struct task_inheritance inherited;
	bool is_rank_read;   // from its own environment
	uint32_t code_owner; // the serial of the process that made its anonymous code, or NO_INDEX
	LIST_HEAD(, task_thread) threads;
	struct address_space space; // it owns space.jit
};

struct task_thread {
	uint32_t tid, creator_tid; // the second is 0 if unknown
	uint64_t start_time, end_time;
	bool has_ended;
	char name[TASK_NAME_SIZE];
	struct task_process *process;
	LIST_ENTRY(task_thread) siblings;
};

/* Is told when a task begins, changes and ends. A process begins before its threads and ends after
 * them. */
struct task_observer {
	struct error *(*process_changed)(void *context, const struct task_process *process);
	struct error *(*thread_changed)(void *context, const struct task_thread *thread);
	void *context;
};

/* Set the first three fields, and zero the rest. */
struct tasks {
	struct task_observer observer;
	bool are_past;	     // their ids mean nothing to the running system
	uint32_t first_rank; // of a process whose parent we do not know

	struct id_table processes, threads;
	uint32_t next_serial;
	uint64_t mapping_count; // in all processes
};

/* The observer is not told. */
void tasks_fini(struct tasks *tasks);

static inline struct task_thread *tasks_find_thread(const struct tasks *tasks, uint32_t tid)
{
	return id_table_get(&tasks->threads, tid);
}

static inline struct task_process *tasks_find_process(const struct tasks *tasks, uint32_t pid)
{
	return id_table_get(&tasks->processes, pid);
}

/* The thread that an event concerns. Valid until the next call here. */
MUST_USE struct error *tasks_get(struct tasks *tasks, const struct raw_event *event,
				 struct task_thread **out);

MUST_USE struct error *tasks_fork(struct tasks *tasks, const struct raw_event *event);
MUST_USE struct error *tasks_exec(struct tasks *tasks, const struct raw_event *event);
MUST_USE struct error *tasks_rename(struct tasks *tasks, const struct raw_event *event);
MUST_USE struct error *tasks_exit(struct tasks *tasks, const struct raw_event *event);

MUST_USE struct error *tasks_map(struct tasks *tasks, struct task_process *process,
				 const struct mapping *mapping);
