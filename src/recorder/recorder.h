/* Raw events in, profile out. The recorder follows processes and their mappings, and takes every
 * sample down one path: filter, unwind, intern, write. It knows nothing of where events come from.
 *
 * It belongs to one thread at a time. Others may unwind samples ahead of it: see the last part. */
#pragma once

#include "os/job/launcher_job.h"
#include "os/procfs.h"
#include "profile/writer.h"
#include "recorder/naming.h"
#include "recorder/past_run.h"
#include "recorder/sample_unwinder.h"
#include "symbols/settings/settings.h"

struct recorder;

/* All that is pointed to must outlive the recorder. */
struct recorder_options {
	const struct symbol_settings *symbols;
	const struct past_run *past; // if the events are not of live processes

	// Whether to act on what the program and its launcher say: marks, pauses and ranks.
	bool heeds_program;
	const struct launcher_job *job; // our own, or NULL
	const char *ranks;		// a list of those to keep; NULL for all

	bool has_touches; // recorder_settle_touches will be called now and then
};

MUST_USE struct error *recorder_new(const struct recorder_options *options, struct recorder **out);
void recorder_free(struct recorder *recorder);
DEFINE_AUTO(recorder_free, struct recorder)

/* Before the first event, and again to give the profile its writer or to go on in another, whose
 * run and events are the caller's to describe. The last must have been flushed. Both are borrowed.
 * Without a writer, only totals are kept. */
MUST_USE struct error *recorder_write_to(struct recorder *recorder, struct profile *profile,
					 struct profile_writer *writer);

MUST_USE struct error *recorder_take(struct recorder *recorder, const struct raw_event *event);

/* When it should be given the waiting samples at the latest, or UINT64_MAX. */
uint64_t recorder_next_batch_at(const struct recorder *recorder, uint64_t now);

/* Adds time without a stack to a row of the profile's threads, which may have ended. */
MUST_USE struct error *recorder_add_time(struct recorder *recorder, uint32_t thread_row,
					 uint64_t time, enum profile_state state, uint64_t weight);

/* The stack that recorder_take would find, for a sampler that must check it first or keep it. It is
 * valid until the next sample. */
MUST_USE struct error *recorder_unwind(struct recorder *recorder, const struct raw_event *event,
				       struct unwind_stack *out);

/* Adds an interpreter's frames to such a stack, if it has any. The thread must hold still. */
MUST_USE struct error *recorder_add_scripts(struct recorder *recorder,
					    const struct raw_event *event,
					    struct unwind_stack *stack);

/* Attaches a note to the run, once for each reason. */
MUST_USE PRINTF_LIKE(4, 5) struct error *recorder_note(struct recorder *recorder,
						       const char *reason, const char *advice,
						       const char *format, ...);

/* Appends to the file what has changed. */
MUST_USE struct error *recorder_flush(struct recorder *recorder);

/* Gives all frames their names and lines. */
MUST_USE struct error *recorder_resolve(struct recorder *recorder);

/* The first half of that, after which the recording may go on in another profile while another
 * thread runs the naming. Only one may run at a time, and none may outlive the recorder. */
MUST_USE struct error *recorder_prepare_naming(struct recorder *recorder, struct naming *out);

/* After that, and before the next profile: lets go of what only earlier ones needed. */
MUST_USE struct error *recorder_forget_ended(struct recorder *recorder, uint64_t now);

/* ---- Samples that are weighed later ---- */

typedef VEC(struct profile_activity) activity_list;

/* For a touch, which recorder_take ignores. Its stack is final only once OpenMP's callers are
 * known, so this gives its place in the next list of recorder_settle_touches, or NO_INDEX if it is
 * filtered out, and the row of its thread. */
MUST_USE struct error *recorder_hold_touch(struct recorder *recorder, const struct raw_event *event,
					   uint32_t *place, uint32_t *thread_row);

/* The list is the caller's to free. */
MUST_USE struct error *recorder_settle_touches(struct recorder *recorder, activity_list *out);

MUST_USE struct error *recorder_add_sample(struct recorder *recorder,
					   const struct profile_sample *sample);

/* ---- Pauses that the program asks for ---- */

/* Whether some process has asked to resume since the last call. */
bool recorder_take_resume_request(struct recorder *recorder);

/* While set, only the processes that have asked to resume are recorded. */
void recorder_await_resume(struct recorder *recorder, bool awaits);

/* The CPU time in the samples that pauses and the list of ranks have kept out. */
uint64_t recorder_filtered_ns(const struct recorder *recorder);

/* ---- What is alive, as far as the events have told ---- */

struct task_id {
	uint32_t pid, tid;
};

typedef VEC(struct task_id) task_list;

/* 0 for a thread that is not alive. With its id, this tells one thread from another. */
uint64_t recorder_thread_start(const struct recorder *recorder, uint32_t tid);
bool recorder_has_thread(const struct recorder *recorder, uint32_t tid);
uint32_t recorder_thread_count(const struct recorder *recorder);
uint64_t recorder_mapping_count(const struct recorder *recorder);

/* NULL for a process that is not alive. Valid until the next event. */
const struct address_space *recorder_address_space(const struct recorder *recorder, uint32_t pid);

/* These append, and are false without memory. */
MUST_USE bool recorder_list_processes(const struct recorder *recorder, pid_list *out);
MUST_USE bool recorder_list_threads(const struct recorder *recorder, task_list *out);
/* The threads whose OpenMP workers may be busy at about that time. */
MUST_USE bool recorder_list_team_leaders(const struct recorder *recorder, uint64_t time,
					 task_list *out);

/* ---- Unwinding ahead, on any thread ---- */

/* For a zeroed unwinder, which must not outlive the recorder. */
MUST_USE struct error *recorder_init_unwinder(const struct recorder *recorder,
					      struct sample_unwinder *unwinder);

/* Keeps all address spaces as they are, so that recorder_address_space may be called. It never
 * waits: false if they are being changed. */
bool recorder_try_lock_spaces(struct recorder *recorder);
void recorder_unlock_spaces(struct recorder *recorder);
