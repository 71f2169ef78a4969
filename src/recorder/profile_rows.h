/* The rows that live processes, threads, modules and mappings have in one profile.
 *
 * Only this knows their numbers, so a recording can go on in another profile by starting anew here.
 * A row that changes is marked for the writer, and so a flush costs only what has changed. */
#pragma once

#include "process/jit_frames.h"
#include "recorder/module_registry.h"
#include "recorder/perf_map_watch.h"
#include "recorder/tasks.h"

/* A frame of a thread's previous sample, with the stack that ends in it. */
struct remembered_frame {
	uint64_t runtime_addr;
	uint32_t origin, stack;
};

struct thread_rows {
	uint32_t row;
	uint32_t samples;
	struct process_rows *process;
	struct {
		VEC(struct remembered_frame) frames; // outermost first
		uint32_t root;
		uint64_t generation;
	} previous; // for stack_builder.h
};

struct process_rows {
	uint32_t row;
	uint32_t anonymous_module; // or NO_INDEX
	bool is_described;
	struct id_map mappings; // by serial
	struct jit_frames jit;
	struct perf_map_watch perf_map;
};

enum special_module { SPECIAL_KERNEL, SPECIAL_UNMAPPED, SPECIAL_UNKNOWN, SPECIAL_COUNT };

/* Set the first three fields, and zero the rest. */
struct profile_rows {
	struct profile *profile;
	struct profile_writer *writer; // or NULL
	const struct module_registry *registry;

	struct id_table processes, threads;
	struct id_map modules;			   // by id
	struct id_map module_ids, process_serials; // by row
	struct id_map special_modules;
};

void profile_rows_fini(struct profile_rows *rows);

/* As for a task_observer. */
MUST_USE struct error *profile_rows_update_process(struct profile_rows *rows,
						   const struct task_process *process);
MUST_USE struct error *profile_rows_update_thread(struct profile_rows *rows,
						  const struct task_thread *thread);

/* For each sample of a live thread. It looks at the thread's CPUs ever less often, since runtimes
 * bind their threads as they start. */
MUST_USE struct error *profile_rows_count_sample(struct profile_rows *rows,
						 struct thread_rows *thread);

/* In a recording without waits, keeps only the sum of those for a CPU. */
MUST_USE struct error *profile_rows_add_runnable(struct profile_rows *rows,
						 const struct thread_rows *thread, uint64_t ns);

/* Before a mapping enters the process's space: also ends the lifetimes of those that it covers. */
MUST_USE struct error *profile_rows_add_mapping(struct profile_rows *rows,
						const struct task_process *process,
						const struct mapping *mapping, uint64_t time);

/* Stores a process's command line and the mappings that it inherited. This waits
 * for its first sample, because most children exec at once. */
MUST_USE struct error *profile_rows_describe(struct profile_rows *rows,
					     const struct task_process *process);

/* The module of what is mapped. Each process has one of its own for all its anonymous code. */
MUST_USE struct error *profile_rows_module(struct profile_rows *rows, struct process_rows *process,
					   const struct mapping *mapping, uint32_t *out);
MUST_USE struct error *profile_rows_special_module(struct profile_rows *rows,
						   enum special_module which, uint32_t *out);

/* Names the frames that the process's jitdump has told of so far. */
MUST_USE struct error *profile_rows_name_generated_code(struct profile_rows *rows,
							const struct task_process *process,
							bool is_last);
