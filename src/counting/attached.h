/* Counts processes that are already running.
 *
 * Each of their threads gets counters of its own, which the threads and processes that it goes on
 * to start inherit. Their usage comes from /proc, and so must be looked at while they live. */
#pragma once

#include "counting/count.h"

struct attached;

/* Starts the counting, and the profile's run. */
MUST_USE struct error *attached_new(const struct count_options *options, struct profile *profile,
				    struct attached **out);
void attached_free(struct attached *attached);
DEFINE_AUTO(attached_free, struct attached)

/* Notes their usage so far. *any_lives is false once they have all ended. */
MUST_USE struct error *attached_look(struct attached *attached, bool *any_lives);

/* Adds the counts of every thread, and the totals. */
MUST_USE struct error *attached_store(struct attached *attached);
