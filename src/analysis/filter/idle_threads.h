/* Finds the threads that only sleep, such as a runtime's helpers and an unused pool. Under --wall
 * each would weigh as much as a thread that works all the time. */
#pragma once

#include "profile/profile.h"

/* Gives a flag for each thread, for the caller to free, or NULL if nothing was blocked. */
struct error *idle_threads_find(const struct profile *profile, bool **out);

/* Takes their totals out of the profile, and clears their flags in `kept`, unless the sleep is most
 * of what there is to see. Gives how many they were, and their weight. */
struct error *idle_threads_drop(struct profile *profile, const bool *idle, bool *kept,
				uint32_t *count, uint64_t *weight);
