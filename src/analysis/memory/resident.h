/* How much memory a view's processes had resident: their peaks, and their sum over time.
 *
 * It needs no timeline, and costs one sort of the profile's sizes. A process counts if the filters
 * keep any of its threads; other filters, such as --time, change nothing. Pages that processes
 * share count once for each. A size of 0 is unknown: the profile is an import or from before sizes
 * were recorded, or the process ended before the first look. */
#pragma once

#include "analysis/view.h"

struct rank_peak {
	uint32_t rank;
	uint64_t bytes; // of all its processes at one moment
};

struct resident_step {
	uint64_t time; // since the start of its run
	uint64_t bytes;
};

struct resident {
	uint64_t peak;	      // of all processes
	bool is_sum_of_peaks; // of several recordings, which share no clock; or else of one moment
	VEC(uint64_t) process_peaks;	  // by row
	VEC(struct rank_peak) rank_peaks; // of those that have one, by rank
	VEC(struct resident_step) steps;  // of all processes, as if their runs had begun together
};

struct error *resident_init(struct resident *resident, const struct view *view);
void resident_fini(struct resident *resident);

/* One process's size over time. It ends with a step to 0 if the process ended. */
struct resident_curve {
	uint32_t process;
	VEC(struct resident_step) steps;
};

typedef VEC(struct resident_curve) resident_curves;

/* Of the `most` processes with the largest peaks, the largest first. */
struct error *resident_curves_init(resident_curves *curves, const struct resident *resident,
				   const struct view *view, uint32_t most);
void resident_curves_fini(resident_curves *curves);

/* What to tell whoever reads a view of `record --memory`, or NULL for any other view. */
const char *resident_event_meaning(const struct view *view);

/* The same by the name of an event. */
const char *resident_meaning_of(const char *event);
