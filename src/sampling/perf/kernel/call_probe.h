/* Finds out, for one CPU, which system call its thread is in at a random moment.
 *
 * The CPU's reader wakes on a timer, and so takes the CPU from the thread. It sets hardware
 * breakpoints on a site's instruction and on the one after it. If the second is hit before the
 * first, the thread was inside that call, and the hit brings its stack. Nothing attaches to the
 * thread, and it gets no signal. Each breakpoint fires once, so that one which is left behind costs
 * the program nothing.
 *
 * All calls need the reader's lock. */
#pragma once

#include "os/ticker.h"
#include "recorder/recorder.h"
#include "sampling/perf/event_queue.h"
#include "sampling/perf/kernel/call_sites.h"

enum { PROBE_BREAKPOINTS = 4, PROBER_MOST_OPEN = 8 };

/* Reasons of our own for leaving a thread alone. */
enum { PROBE_LEFT_TO_DEBUGGER = -1, PROBE_WOULD_SLOW_SWITCHES = -2 };

struct probe_pace {
	uint64_t interval_ns; // 0 stops the probes
	double search_share;
	uint64_t switch_ns; // for which a thread that blocks is still charged after its record
};

struct call_probe {
	uint32_t tid; // 0 for a free one
	int fds[PROBE_BREAKPOINTS];
	struct probe_plan plan;
	uint64_t opened_at;
	uint64_t weight_ns; // of the moments that it stands for
	bool is_decided;    // the thread has been seen in user code since
};

/* Set the first four fields, and zero the rest. */
struct call_prober {
	struct recorder *recorder;
	struct call_sites *sites;
	const struct perf_event_attr *attr;
	const struct cpu_rings *rings;

	struct ticker ticker; // its fd is readable when call_prober_work is due
	bool wakes_reader;    // at each hit, so that it can read the thread
	int refusal;	      // an errno, or one of those above

	// Private.
	struct probe_pace pace;
	uint64_t last_due_at, tick_ns; // what the present tick stands for
	double blocked_share;
	uint32_t sleeps_in_a_row;
	struct call_probe probes[PROBER_MOST_OPEN];
	uint64_t switched_in_at, switched_out_at;
	uint64_t handover_debt_until;
	struct raw_event displaced; // the switch-out of the thread that ran when the tick was due
	uint32_t untraced_pid;
	uint64_t untraced_at;
};

MUST_USE struct error *call_prober_open(struct call_prober *prober);
void call_prober_close(struct call_prober *prober);

void call_prober_set_pace(struct call_prober *prober, struct probe_pace pace);

/* Each record of the CPU. A hit gets the time that it stands for as its weight, which may be 0. */
void call_prober_observe(struct call_prober *prober, struct queued_event *queued);

/* On the reader's own thread, which has waited so long for the CPU, once it has emptied its ring.
 * If it has set a probe, it gives a notice: the thread's switch-out, with the role ROLE_PROBE, the
 * present time, its own time as `sampled_at`, and `is_our_doing` if it came at once. */
bool call_prober_work(struct call_prober *prober, uint64_t waited_ns, struct queued_event *notice);
