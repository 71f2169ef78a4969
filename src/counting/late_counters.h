/* Counts each thread apart on a kernel that does not report a thread's counts as it exits, as many
 * between Linux 5.13 and 6.19 do not. A thread gets counters of its own when we hear of its birth,
 * and so misses its first moments. */
#pragma once

#include "base/containers/id_table.h"
#include "counting/thread_rows.h"

/* Tries it with a child, so call it before opening any counter that children inherit. */
MUST_USE struct error *late_counters_are_needed(int cpu, bool *out);

/* Zeroed but for `events`, it is empty. */
struct late_counters {
	const struct event_list *events;
	struct id_table threads;
};

void late_counters_fini(struct late_counters *late);

/* `scope` is COUNT_ONE_THREAD or COUNT_ONE_PROGRAM. A thread that is gone is no error. */
MUST_USE struct error *late_counters_follow(struct late_counters *late, uint32_t tid,
					    enum counter_scope scope);

/* Appends the counts of the thread of a THREAD_ENDED, as far as it has any. */
MUST_USE struct error *late_counters_collect(struct late_counters *late,
					     const struct thread_entry *ended, thread_entries *out);
