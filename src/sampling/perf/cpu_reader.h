/* Moves one CPU's records from its ring of samples to a queue for the recorder.
 *
 * A CPU that the program keeps busy gets a thread for this, which also unwinds. So that work grows
 * with the machine, and a crowd of busy threads cannot starve all readers at once. A reader never
 * waits for the recorder: if the mappings are not up to date it queues the copy of the stack
 * instead. */
#pragma once

#include <pthread.h>
#include <sched.h>

#include "recorder/recorder.h"
#include "sampling/perf/event_queue.h"
#include "sampling/perf/kernel/call_probe.h"
#include "sampling/perf/perf_events.h"
#include "sampling/perf/preempt.h"
#include "sampling/rate_limit.h"

/* What all readers of a recording have in common. */
struct reader_context {
	struct recorder *recorder;
	const struct perf_events *events;
	struct call_sites *sites;
	int wake_fd;		  // an eventfd, by which they ask for their queues to be taken
	int stop_fd;		  // a pipe, whose closing ends their threads
	unsigned read_percent;	  // of the program's time that live reads may take
	atomic_bool reports_cuts; // a stack that runs off its copy is urgent
};

struct cpu_reader {
	const struct reader_context *context;
	struct cpu_rings *rings;
	struct cpu_reader *_Atomic next; // of the recording

	pthread_mutex_t lock; // of the ring of samples, and of all down to `failure`
	struct event_queue filling;
	uint8_t *spare; // for a record that wraps round the ring
	struct sample_unwinder unwinder;
	struct rate_limit rate_limit;
	uint64_t latest_time; // of a record
	uint64_t read_debt_until, touch_debt_until, huge_debt_until;
	struct wake_up wake_up;
	struct wake_history wakes;
	struct call_prober prober;
	bool has_woken;
	_Atomic uint64_t scout_misses;
	struct error *failure;

	// The recorder's thread's.
	struct event_queue taken;
	uint64_t bytes_seen;
	pthread_t thread;
	bool has_thread, lacks_thread, is_probing;
};

MUST_USE struct error *cpu_reader_new(const struct reader_context *context, struct cpu_rings *rings,
				      struct cpu_reader **out);

/* If it has a thread, stop_fd must have been closed. */
void cpu_reader_free(struct cpu_reader *reader);

/* False if there can be no thread. The ring then stays the recorder's thread's to watch. */
bool cpu_reader_start(struct cpu_reader *reader);

/* Holds its thread to its own CPU or, with `allowed`, lets it run on any of those. */
void cpu_reader_set_cpus(struct cpu_reader *reader, const cpu_set_t *allowed, size_t set_size);

/* As call_prober_set_pace, for a reader with a thread. Gives the latest refusal, or 0. */
int cpu_reader_probe(struct cpu_reader *reader, struct probe_pace pace);

/* What its thread does each time that it wakes. */
void cpu_reader_drain(struct cpu_reader *reader, struct wake_up wake_up);

/* On any thread: empties a ring that its own reader has left too long. It never waits. */
void cpu_reader_drain_from_outside(struct cpu_reader *reader);

/* On the recorder's thread: brings all that the kernel has written into `taken`. */
MUST_USE struct error *cpu_reader_collect(struct cpu_reader *reader);
