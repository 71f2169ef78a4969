#include "runtimes/openmp/matching.h"

#include "base/clock.h"
#include "base/turns.h"

enum {
	STEADY_SIGHTINGS = 5,
	NEAR_SIGHTINGS = 24, // on each side
	FAR_SIGHTINGS = 512,
	GAP_AT_LENGTHS = 3,
	MOST_OWED_LENGTHS = 40,
	LEAST_OWED_LENGTHS = 4, // which chance alone would give
};

static const uint64_t steady_ns = 8 * NS_PER_MS;
static const struct match no_match = {NO_INDEX, NO_INDEX};

/* One worker's sighting, against one leader's. */
struct query {
	const struct matching *matching;
	const sightings *leader;
	const struct sighting *worker;
	struct worker_habits *habits;
	uint32_t body, next; // the second is the first sighting that is not earlier
	bool is_body_known;
};

void matching_fini(struct matching *matching)
{
	id_map_fini(&matching->known_bodies);
}

static uint32_t caller_of(const struct region_stacks *stacks, uint32_t fork)
{
	return fork == NO_INDEX ? NO_INDEX : stacks->profile->stacks.items[fork].parent;
}

/* The frame that calls a fork is the same for all callers of one region. */
static uint64_t pair_of(const struct region_stacks *stacks, uint32_t body, uint32_t fork)
{
	return (uint64_t)body << 32 | stacks->profile->stacks.items[caller_of(stacks, fork)].frame;
}

static uint64_t alone(uint32_t body)
{
	return (uint64_t)body << 32 | NO_INDEX;
}

uint32_t matching_body_of(const struct matching *matching, uint32_t stack)
{
	const struct region_place *place = region_place_of(matching->stacks, stack);
	while (place->fork != NO_INDEX)
		place = region_outside(matching->stacks, place->fork);
	return place->body;
}

static bool learn(struct matching *matching, struct sighting *sighting)
{
	const struct region_stacks *stacks = matching->stacks;
	sighting->context = NO_INDEX;
	for (const struct region_place *place = region_place_of(stacks, sighting->stack);
	     place->fork != NO_INDEX; place = region_outside(stacks, place->fork)) {
		sighting->context = caller_of(stacks, place->fork);
		if (place->body != NO_INDEX &&
		    !(id_map_set(&matching->known_bodies, alone(place->body), 0) &&
		      id_map_set(&matching->known_bodies, pair_of(stacks, place->body, place->fork),
				 0)))
			return false;
	}
	return true;
}

bool matching_prepare(struct matching *matching, sightings *seen)
{
	vec_each(sighting, seen)
		if (!learn(matching, sighting))
			return false;
	for (uint32_t first = 0, end; first < seen->count; first = end) {
		struct sighting *run = &seen->items[first];
		for (end = first + 1;
		     end < seen->count && seen->items[end].context == run->context;)
			end++;
		bool is_steady = end - first >= STEADY_SIGHTINGS ||
				 seen->items[end - 1].time - run->time >= steady_ns;
		for (uint32_t i = first; i < end; i++)
			seen->items[i].is_steady = is_steady;
	}
	return true;
}

/* Of the leader's nested regions, the one that runs the body; or with `by_depth`, the one that is
 * as deep as the worker's latest. */
static uint32_t find_fork(const struct query *query, const struct sighting *sighting, bool by_depth,
			  uint32_t *depth)
{
	const struct region_stacks *stacks = query->matching->stacks;
	const struct profile *profile = stacks->profile;
	const struct region_place *innermost = region_place_of(stacks, sighting->stack), *place;
	*depth = 0;
	for (place = innermost; place->fork != NO_INDEX;
	     place = region_outside(stacks, place->fork))
		++*depth;
	for (place = innermost; place->fork != NO_INDEX;
	     place = region_outside(stacks, place->fork)) {
		--*depth;
		uint32_t frame = profile->stacks.items[place->fork].frame;
		if (profile->frames.items[frame].module !=
		    region_place_of(stacks, query->worker->stack)->runtime)
			continue;
		if (by_depth ? *depth == query->habits->depth
			     : place->body == query->body ||
				       id_map_get(&query->matching->known_bodies,
						  pair_of(stacks, query->body, place->fork)) == 0)
			return place->fork;
	}
	return NO_INDEX;
}

static bool fits(const struct query *query, const struct sighting *sighting, bool by_depth)
{
	return find_fork(query, sighting, by_depth, &(uint32_t){0}) != NO_INDEX;
}

static struct match match_with(const struct query *query, const struct sighting *sighting,
			       bool by_depth)
{
	uint32_t depth, fork = sighting ? find_fork(query, sighting, by_depth, &depth) : NO_INDEX;
	if (fork == NO_INDEX)
		return no_match;
	query->habits->depth = depth;
	return (struct match){fork, sighting->joint};
}

/* One of the sightings around that are not steady, in proportion to their lengths; or NULL. */
static const struct sighting *draw(const struct query *query, bool must_fit)
{
	uint32_t first = query->next - MIN(query->next, NEAR_SIGHTINGS);
	uint32_t count = MIN(query->leader->count - first, 2 * NEAR_SIGHTINGS);
	uint64_t ends[2 * NEAR_SIGHTINGS], sum = 0;
	const struct sighting *near = &query->leader->items[first];
	for (uint32_t i = 0; i < count; i++) {
		if (!near[i].is_steady && (!must_fit || fits(query, &near[i], false)))
			sum += near[i].length_ns;
		ends[i] = sum;
	}
	for (uint32_t i = 0; i < count; i++)
		if ((double)ends[i] > query->habits->turn * (double)sum)
			return &near[i];
	return NULL;
}

static const struct sighting *nearest_fitting(const struct query *query)
{
	const struct sighting *all = query->leader->items;
	for (uint32_t step = 0; step < FAR_SIGHTINGS; step++) {
		if (step < query->next && fits(query, &all[query->next - 1 - step], false))
			return &all[query->next - 1 - step];
		if (query->next + step < query->leader->count &&
		    fits(query, &all[query->next + step], false))
			return &all[query->next + step];
	}
	return NULL;
}

static void owe(const struct query *query, struct match match, int64_t ns)
{
	const struct region_stacks *stacks = query->matching->stacks;
	if (match.fork == NO_INDEX)
		return;
	struct owed_time *owed = query->habits->owed, *entry = owed;
	for (size_t i = 0; i < OWED_CONTEXTS; i++) {
		if (owed[i].fork &&
		    caller_of(stacks, owed[i].fork) == caller_of(stacks, match.fork)) {
			entry = &owed[i];
			ns += entry->ns;
			break;
		}
		entry = llabs(owed[i].ns) < llabs(entry->ns) ? &owed[i] : entry;
	}
	int64_t most = MOST_OWED_LENGTHS * (int64_t)query->worker->length_ns;
	*entry = (struct owed_time){MAX(MIN(ns, most), -most), match.fork, match.joint};
}

static struct match most_owed(const struct query *query)
{
	const struct owed_time *owed = query->habits->owed, *most = owed;
	for (size_t i = 1; i < OWED_CONTEXTS; i++)
		most = owed[i].ns > most->ns ? &owed[i] : most;
	return most->ns > LEAST_OWED_LENGTHS * (int64_t)query->worker->length_ns
		       ? (struct match){most->fork, most->joint}
		       : no_match;
}

static struct match match_by_shares(const struct query *query)
{
	turn_advance(&query->habits->turn);
	int64_t length_ns = (int64_t)query->worker->length_ns;
	owe(query, match_with(query, draw(query, false), true), length_ns);
	struct match match = no_match;
	if (query->body == NO_INDEX)
		match = most_owed(query);
	else if (query->is_body_known)
		match = match_with(query, draw(query, true) ?: nearest_fitting(query), false);
	owe(query, match, -length_ns);
	return match;
}

struct match matching_find(const struct matching *matching, const sightings *leader,
			   const struct sighting *worker, struct worker_habits *habits)
{
	struct query query = {.matching = matching,
			      .leader = leader,
			      .worker = worker,
			      .habits = habits,
			      .body = matching_body_of(matching, worker->stack)};
	if (!leader->count)
		return no_match;
	query.is_body_known = id_map_get(&matching->known_bodies, alone(query.body)) == 0;
	for (uint32_t end = leader->count; query.next < end;) {
		uint32_t middle = (query.next + end) / 2;
		if (leader->items[middle].time < worker->time)
			query.next = middle + 1;
		else
			end = middle;
	}
	const struct sighting *before = &leader->items[query.next - (query.next > 0)];
	const struct sighting *after = &leader->items[MIN(query.next, leader->count - 1)];
	// A leader that is off the CPU stays where it was last seen.
	bool has_gap = after->time - before->time > GAP_AT_LENGTHS * after->length_ns;
	bool goes_by_before = has_gap || worker->time - before->time < after->time - worker->time;
	const struct sighting *nearer = goes_by_before ? before : after;
	const struct sighting *other = goes_by_before ? after : before;

	if (query.is_body_known && nearer->is_steady && fits(&query, nearer, false))
		return match_with(&query, nearer, false);
	if (query.is_body_known && other->is_steady && fits(&query, other, false))
		return match_with(&query, other, false);
	// A task or a section may be run by workers alone.
	bool is_surrounded = before->context == after->context && before->context != NO_INDEX;
	if (nearer->is_steady && (!query.is_body_known || (is_surrounded && !has_gap)))
		return query.body == NO_INDEX || is_surrounded ? match_with(&query, nearer, true)
							       : no_match;
	return match_by_shares(&query);
}
