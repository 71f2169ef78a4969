/* The open counters of a list of events, on one thread.
 *
 * An event that the kernel refuses costs only itself: it says why, and the others count. A set is
 * for one thread at a time. */
#pragma once

#include "events/event.h"

/* All three only grow, so the difference of two readings is the reading of the time between. */
struct reading {
	uint64_t value;			 // as counted
	uint64_t enabled_ns, running_ns; // these differ when it had to share the hardware
};

/* The value over the whole time that it was enabled. NaN if it never had its turn. */
double reading_scaled(struct reading reading);

/* Adds what was counted between two readings to `sum`. */
static inline void reading_add_between(struct reading *sum, struct reading before,
				       struct reading after)
{
	sum->value += after.value - before.value;
	sum->enabled_ns += after.enabled_ns - before.enabled_ns;
	sum->running_ns += after.running_ns - before.running_ns;
}

enum counter_scope {
	COUNT_THIS_THREAD, // from now on; all software events are read in one system call
	COUNT_THREAD_TREE, // a thread and all that it starts, from now on
	COUNT_ONE_THREAD,  // a thread alone, from now on
	COUNT_ONE_PROGRAM, // the same from its next exec
	COUNT_NEXT_EXEC,   // the children that we fork from now on, each from its exec
	COUNT_EACH_EXIT,   // the same on one CPU, and every thread reports its counts as it exits
};

struct counters;

/* `events` must outlive the result. `where` is the thread or the CPU of a scope that has one,
 * and else 0. */
MUST_USE struct error *counters_open(const struct event_list *events, enum counter_scope scope,
				     uint32_t where, struct counters **out);
void counters_free(struct counters *counters);
DEFINE_AUTO(counters_free, struct counters)

/* Why an event of the list is not being counted, or NULL. It lasts as long as the counters. */
const char *counters_unavailable(const struct counters *counters, uint32_t event);

/* Where it is really counted. A clock runs in both domains, whatever was asked. */
enum event_domain counters_domain(const struct counters *counters, uint32_t event);

/* Stores a reading for each event of the list; zeros for an unavailable one. False, with errno set,
 * if the program has closed our descriptors. */
MUST_USE bool counters_read(struct counters *counters, struct reading *readings);

/* The descriptor of one term of an event; -1 if it is not counted, or not on this CPU. */
int counters_fd(const struct counters *counters, uint32_t event, uint32_t term);

/* The reading of an event, from those of its terms. */
struct reading reading_of_terms(const struct event *event, const struct reading *terms);
