/* Which threads the stop sampler should have, judged from the copy sampler's events. It moves them
 * between the states in which they are not traced, and never calls ptrace itself. */
#pragma once

#include "recorder/recorder.h"
#include "sampling/ptrace/depth_score.h"
#include "sampling/ptrace/leak_checkers.h"
#include "sampling/ptrace/pace.h"
#include "sampling/ptrace/trigger.h"

enum thread_state {
	THREAD_COPIED,	// left to the copy sampler
	THREAD_PARKED,	// untraced until its bell rings
	THREAD_WANTED,	// to be seized at once
	THREAD_SEIZED,	// its trigger is armed
	THREAD_LEAVING, // still traced, with a silent trigger
};

struct stop_thread {
	uint32_t pid, tid;
	enum thread_state state, state_when_free;
	bool is_refused, has_trigger;
	struct trigger trigger;
	struct depth_score depth;
	struct pace pace;
	uint64_t period_ns;    // in force, and so the next sample's weight
	uint64_t time_left_ns; // of that period, when it was last let go
	uint64_t seized_at, freed_at, active_at;
	uint64_t asleep_at; // when it was first found asleep, if that is after active_at
};

/* Zeroed but for its first two fields, it is empty. */
struct stop_roster {
	struct recorder *recorder;
	bool takes_all; // and not only threads whose copies are too short
	struct id_table threads;
	struct id_map deep_processes; // by row: those in which a thread has had deep stacks
	struct leak_checkers leak_checkers;
	unsigned traced_count;
	bool has_news; // the tracer should look at the threads at once
	bool lacks_descriptors;
	bool wants_new_tracer; // some are leaving, and may never stop to be let go
};

void stop_roster_fini(struct stop_roster *roster);

/* Every event but samples, after the recorder has had it. */
MUST_USE struct error *stop_roster_observe(struct stop_roster *roster,
					   const struct raw_event *event);

/* Whether a copy sample's moment is the stop sampler's. */
bool stop_roster_covers(const struct stop_roster *roster, const struct raw_event *event);

/* Judges a thread by a copy sample that was used. */
MUST_USE struct error *stop_roster_judge(struct stop_roster *roster, const struct raw_event *event,
					 enum stack_end end);

/* For a SIGNAL_FROM_DESCRIPTOR. */
void stop_roster_hear_bell(struct stop_roster *roster, int fd);

/* Whether the thread's process has LeakSanitizer. */
bool stop_roster_checks_for_leaks(struct stop_roster *roster, uint32_t tid);

static inline bool stop_thread_is_traced(const struct stop_thread *thread)
{
	return thread->state == THREAD_SEIZED || thread->state == THREAD_LEAVING;
}

/* Ends the sampling of a thread, if it is seized. */
void stop_thread_begin_leaving(struct stop_thread *thread, enum thread_state state_when_free);

/* Once no SIGSTOP of ours is pending, and the thread is detached or its tracer about to end. */
void stop_roster_finish_leaving(struct stop_roster *roster, struct stop_thread *thread);

/* For a thread that is gone, or NULL. */
void stop_roster_forget(struct stop_roster *roster, struct stop_thread *thread);
