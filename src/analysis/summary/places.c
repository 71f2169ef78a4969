#include "analysis/summary/places.h"

#include "analysis/view_totals.h"
#include "base/containers/huge_pages.h"
#include "base/containers/id_map.h"

void places_fini(struct places *places)
{
	free(places->of_stack);
	vec_fini(&places->list);
}

struct error *places_choose(struct places *places, unsigned kinds)
{
	const struct run_time *time = places->time;
	uint32_t count = time->view->profile->stacks.count;
	places->of_stack = huge_pages_calloc(count, sizeof(*places->of_stack));
	if (!places->of_stack)
		return error_no_memory();
	for (uint32_t i = 0; i < count; i++)
		places->of_stack[i] = run_time_is(time, i, kinds) ? time->own[i] : NO_INDEX;
	return NULL;
}

/* A function has other rows where it is inlined, and for the bodies of its regions. */
static uint64_t function_key(const struct profile *profile, uint32_t location)
{
	const struct profile_function *function = profile_function_at(profile, location);
	return hash_pair((uint64_t)function->name << 32 | function->line, function->module);
}

bool locations_share_function(const struct profile *profile, uint32_t a, uint32_t b)
{
	return function_key(profile, a) == function_key(profile, b);
}

static uint32_t location_of(const struct places *places, const struct profile_total *total)
{
	if (places->skips_waits && profile_state_is_wait(total->activity.state))
		return NO_INDEX;
	return !places->threads || places->threads[total->activity.thread]
		       ? places->of_stack[total->activity.stack]
		       : NO_INDEX;
}

static int by_weight(const void *left, const void *right)
{
	const struct place *a = left, *b = right;
	return COMPARE(b->weight, a->weight) ?: COMPARE(a->location, b->location);
}

struct line_sum {
	uint64_t weight, heaviest;
	uint32_t stack;
};

struct error *places_sum(struct places *places)
{
	const struct profile *profile = places->time->view->profile;
	AUTO(free)
	struct line_sum *lines = huge_pages_calloc(profile->locations.count, sizeof(*lines));
	AUTO(free) uint64_t *weights = huge_pages_calloc(profile->stacks.count, sizeof(*weights));
	SCOPED(id_map_fini) struct id_map by_function = {0};
	if (!lines || !weights)
		return error_no_memory();
	total_walk_each(total, view_walk(places->time->view, places->threads))
		if (location_of(places, total) != NO_INDEX)
			weights[total->activity.stack] += total->weight;
	for (uint32_t stack = 0; stack < profile->stacks.count; stack++) {
		if (!weights[stack])
			continue;
		struct line_sum *line = &lines[places->of_stack[stack]];
		line->weight += weights[stack];
		line->stack = weights[stack] > line->heaviest ? stack : line->stack;
		line->heaviest = MAX(line->heaviest, weights[stack]);
	}
	for (uint32_t i = 0; i < profile->locations.count; i++) {
		if (!lines[i].weight)
			continue;
		uint64_t key = function_key(profile, i);
		uint32_t row = MIN(id_map_get(&by_function, key), places->list.count);
		if (row == places->list.count &&
		    !(id_map_set(&by_function, key, row) &&
		      vec_push(&places->list,
			       (struct place){.location = i, .stack = lines[i].stack})))
			return error_no_memory();
		struct place *place = &places->list.items[row];
		if (lines[i].weight > lines[place->location].weight)
			*place = (struct place){i, lines[i].stack, place->weight};
		place->weight += lines[i].weight;
		places->whole += lines[i].weight;
	}
	vec_sort(&places->list, by_weight);
	return NULL;
}

struct error *places_stake(const struct places *places, const struct place *place, uint64_t *out)
{
	const struct run_time *time = places->time;
	const struct profile *profile = time->view->profile;
	AUTO(free)
	struct thread_time *costs = huge_pages_calloc(profile->threads.count, sizeof(*costs));
	if (!costs)
		return error_no_memory();
	view_each_total(total, time->view) {
		uint32_t location = location_of(places, total);
		if (location == NO_INDEX ||
		    (place && !locations_share_function(profile, location, place->location)))
			continue;
		costs[total->activity.thread].total += total->weight;
		if (run_time_is(time, total->activity.stack, WORKING_KINDS))
			costs[total->activity.thread].working += total->weight;
	}
	// The mean over the threads that pay, in which those that pay most count most.
	double sum = 0, squares = 0, other_work = 0;
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		sum += (double)costs[i].total;
		squares += (double)costs[i].total * (double)costs[i].total;
		other_work = MAX(other_work, (double)(time->threads[i].working - costs[i].working));
	}
	// Short tasks pay one after another.
	double in_turn = sum / MAX(share_of(time->whole, time->elapsed), 1);
	double stake = MAX(sum ? squares / sum : 0, in_turn);
	*out = (uint64_t)MIN(stake, MAX((double)time->elapsed - other_work, 0));
	return NULL;
}
