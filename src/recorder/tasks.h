/* The live processes and threads of a recording, and their rows in the profile.
 * Events get lost, so whatever is unknown is made when it is first asked for. */
#pragma once

#include <sys/queue.h>

#include "base/id_table.h"
#include "process/address_space.h"
#include "profile/profile.h"
#include "recorder/raw_event.h"

/* One image of a process: exec replaces it. */
struct task_process {
	uint32_t pid, row;
	LIST_HEAD(, task_thread) threads;
	uint32_t anonymous_row; // the module of its anonymous code, or NO_INDEX
	bool is_described;	// see tasks_describe
	struct address_space space;
};

/* A frame of a thread's previous sample, with the stack that ends in it. */
struct remembered_frame {
	uint64_t runtime_addr;
	uint32_t origin, stack;
};

struct task_thread {
	uint32_t tid, row;
	struct task_process *process;
	LIST_ENTRY(task_thread) siblings;
	struct {
		VEC(struct remembered_frame) frames; // outermost first
		uint32_t root;
		uint64_t generation;
	} previous;
};

struct tasks {
	struct profile *profile;
	struct id_table processes, threads;
	bool are_past;		  // their ids mean nothing to the running system
	struct error *late_error; // from naming the generated code of a process that ended
};

void tasks_fini(struct tasks *tasks);

static inline struct task_thread *tasks_find(const struct tasks *tasks, uint32_t tid)
{
	return id_table_get(&tasks->threads, tid);
}

/* The thread that an event concerns. Valid until the next call here. */
MUST_USE struct error *tasks_get(struct tasks *tasks, const struct raw_event *event,
				 struct task_thread **out);

MUST_USE struct error *tasks_fork(struct tasks *tasks, const struct raw_event *event);
MUST_USE struct error *tasks_exec(struct tasks *tasks, const struct raw_event *event);
MUST_USE struct error *tasks_rename(struct tasks *tasks, const struct raw_event *event);
void tasks_exit(struct tasks *tasks, uint32_t tid, uint64_t time);
void tasks_end_process(struct tasks *tasks, uint32_t pid, uint64_t time);

/* Adds a mapping to a process, and ends the lifetimes of those that it covers. */
MUST_USE struct error *tasks_map(struct tasks *tasks, struct task_process *process,
				 struct mapping mapping, uint64_t file_offset, uint64_t time);

/* Stores a process's command line and the mappings that it inherited. This waits
 * for its first sample, because most children exec at once. */
MUST_USE struct error *tasks_describe(struct tasks *tasks, struct task_process *process);

/* Names the frames that jitdumps have told of so far. */
MUST_USE struct error *tasks_name_generated_code(struct tasks *tasks);
