/* What every analysis starts from: a profile narrowed to one event and to the user's filters.
 *
 * In a view every frame has a location. Time outside a function's own code has an innermost frame
 * that names its state, such as "[blocked: futex]", "[system: read]" or "[not sampled]", so that it
 * is apart from every function's self time in every report and export. Filters can leave equal
 * rows of stacks and of totals. */
#pragma once

#include <math.h>

#include "base/clock.h"
#include "profile/profile.h"

/* One OpenMP region, as one caller reaches it. */
struct view_region {
	uint32_t location, caller; // in the user's own code, or NO_INDEX
};

typedef VEC(struct view_region) view_regions;

/* In nanoseconds since the start of a run. `to` itself is outside. */
struct time_span {
	uint64_t from, to;
};

/* Whether a sample at *end is inside. A wait that is partly inside is shortened to that part. */
static inline bool time_span_clips(struct time_span span, bool is_wait, uint64_t *end,
				   uint64_t *weight)
{
	if (!is_wait)
		return span.from <= *end && *end < span.to;
	uint64_t begin = MAX(clock_excess(*end, *weight), span.from);
	*end = MIN(*end, span.to);
	*weight = *end - begin;
	return begin < *end;
}

struct view {
	struct profile *profile;	 // its totals are those that the filters kept
	struct thread_totals *by_thread; // NULL unless those are sums: see view_totals.h
	const char *title;		 // the names of its files
	struct profile_event event;
	profile_string other_events; // see other_events.h
	struct time_span span;	     // that the filters left of its runs
	bool is_filtered;	     // samples were left out
	bool is_narrowed;	     // by more than the span
	uint64_t unfiltered_weight;
	uint32_t idle_threads; // that only slept, and are left out; no filter counts them
	uint64_t idle_weight;
	const bool *kept_threads;      // by thread: whether the filters let it in
	const bool *waiting_functions; // by function: the user has said that it waits; or NULL
	view_regions regions;	       // borrowed; see `region` of a frame
	bool hides_runtimes; // an interpreter's or OpenMP's own frames may have been taken out
	bool folds_unnamed;  // in its call trees; see calls/unnamed_code.h
};

#define HIDDEN_RUNTIMES_ADVICE "an interpreter's and OpenMP's own functions need --native"

/* The tables of a large profile outgrow the cache, so a pass over one asks for the rows that it
 * will need this many steps later. */
enum { FETCH_AHEAD = 16 };

/* An amount of samples. `blocked` is a part of `weight`; both are in the event's unit. */
struct cost {
	uint64_t samples, weight, blocked;
};

static inline struct cost cost_of(const struct profile_total *total)
{
	bool blocked = total->activity.state == PROFILE_STATE_BLOCKED;
	return (struct cost){total->samples, total->weight, blocked ? total->weight : 0};
}

static inline void cost_add(struct cost *sum, struct cost more)
{
	sum->samples += more.samples;
	sum->weight += more.weight;
	sum->blocked += more.blocked;
}

static inline void cost_subtract(struct cost *sum, struct cost less)
{
	sum->samples -= less.samples;
	sum->weight -= less.weight;
	sum->blocked -= less.blocked;
}

static inline bool cost_is_zero(struct cost cost)
{
	return !cost.samples && !cost.weight;
}

/* From 0 to 1, and 0 of nothing. */
static inline double share_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

/* When the earliest of its runs began, in Unix nanoseconds; 0 if none says. */
static inline uint64_t view_began_at(const struct view *view)
{
	uint64_t earliest = 0;
	vec_each(run, &view->profile->runs)
		if (run->start_unix_ns && (!earliest || run->start_unix_ns < earliest))
			earliest = run->start_unix_ns;
	return earliest;
}

static inline const char *view_event_name(const struct view *view)
{
	return profile_text(view->profile, view->event.name);
}

static inline bool view_is_timed(const struct view *view)
{
	return view->event.unit == PROFILE_UNIT_NANOSECONDS;
}

/* The unit of view_amount(). */
static inline const char *view_unit(const struct view *view)
{
	if (view_is_timed(view))
		return "seconds";
	return view->event.unit == PROFILE_UNIT_BYTES ? "bytes" : "events";
}

static inline double view_amount(const struct view *view, uint64_t weight)
{
	return view_is_timed(view) ? (double)weight / NS_PER_SECOND : (double)weight;
}
