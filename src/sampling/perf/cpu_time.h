/* Finds the time for which a thread's clock gave no sample.
 *
 * The kernel drops an ordinary user's ticks that fall inside it, and says nothing. But its records
 * of switches tell when each thread was on which CPU, and so when each tick was due. A tick that
 * does not come was in the kernel. What is left of a period when a thread ends was not sampled. */
#pragma once

#include "base/containers/id_table.h"
#include "profile/rows.h"
#include "recorder/raw_event.h"

struct ended_threads {
	uint64_t count, cpu_ns;
	uint64_t first_periods_ns; // their CPU time, up to one usual period of each
	uint32_t starter;	   // the long-lived thread from which the latest short one came
};

/* Set the first four fields, and zero the rest. */
struct cpu_time {
	struct raw_sink sink;
	uint64_t period_ns;
	enum profile_state missed_state; // of a tick that does not come
	bool is_paused;

	uint64_t fast_period_ns; // of the tasks that inherit a fast clock now

	uint32_t active_threads; // running or runnable, at the last advance
	uint64_t lost_at;	 // when the kernel last dropped records

	// Both are the owner's to reset.
	struct ended_threads ended; // of those whose birth it saw
	uint64_t counted_ns;

	// Private.
	struct id_table threads;
	uint64_t switches, switching_ns; // as far as they have been checked
};

void cpu_time_fini(struct cpu_time *time);

/* Every event but samples, in order, and before the recorder has it. */
MUST_USE struct error *cpu_time_take(struct cpu_time *time, const struct raw_event *event);

/* A sample of the usual clock or the fast one. Its weight becomes 0 if the thread goes by the
 * other. A thread's first fast one is made to stand for all that it has done so far, and for half
 * of the period to come. */
MUST_USE struct error *cpu_time_take_tick(struct cpu_time *time, struct raw_event *event,
					  bool is_fast);

/* The tasks that a thread starts from now on have a fast clock, until all of those end at once. */
void cpu_time_begin_fast_clock(struct cpu_time *time, uint32_t starter);
void cpu_time_end_fast_clock(struct cpu_time *time);

/* Whether the thread lives, and hands none down. */
bool cpu_time_lacks_fast_clock(const struct cpu_time *time, uint32_t tid);

/* For a thread that may be running already, when the recording begins or resumes. */
MUST_USE struct error *cpu_time_follow(struct cpu_time *time, uint32_t pid, uint32_t tid);

/* Both count the running threads up to `now`, before which no more events may come. The second also
 * sets the busy ones against the scheduler's own count. */
MUST_USE struct error *cpu_time_advance(struct cpu_time *time, uint64_t now);
MUST_USE struct error *cpu_time_check(struct cpu_time *time, uint64_t now);

/* A pause settles all threads and forgets them. */
MUST_USE struct error *cpu_time_pause(struct cpu_time *time, bool paused, uint64_t now);

/* A clock that runs only while the thread is on a CPU. */
uint64_t cpu_time_of(const struct cpu_time *time, uint32_t tid, uint64_t now);

/* How much of each switch the scheduler charges to a thread, and the records do not. */
uint64_t cpu_time_of_a_switch(const struct cpu_time *time);
