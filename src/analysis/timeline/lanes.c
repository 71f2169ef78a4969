#include "analysis/timeline/lanes.h"

#include "base/containers/huge_pages.h"

enum { MOST_LANES = 2000 };

static int busiest_first(const void *left, const void *right)
{
	const struct lane *a = left, *b = right;
	return COMPARE(b->running, a->running) ?: COMPARE(a->group, b->group);
}

static void add_lane(struct lane *sum, const struct lane *lane)
{
	sum->running += lane->running;
	sum->waiting += lane->waiting;
}

/* Stores for each total its group, or NO_INDEX if it is not kept. */
static struct error *list_lanes(struct lanes *lanes, const struct profile *profile,
				const struct narrowing *narrowing, uint32_t *of_total)
{
	if (!vec_resize(&lanes->list, lanes->groups.list.count + 1ULL))
		return error_no_memory();
	struct lane *all = lanes->list.items, *each = all + 1;
	vec_each(total, &profile->totals) {
		struct profile_activity activity = total->activity;
		uint32_t group = *of_total++ = narrowing_keeps(narrowing, &activity)
						       ? lanes->groups.of[activity.thread]
						       : NO_INDEX;
		if (group == NO_INDEX)
			continue;
		each[group].group = group;
		*(profile_state_is_wait(activity.state) ? &each[group].waiting
							: &each[group].running) += total->weight;
	}
	uint32_t count = 0;
	all->group = NO_INDEX;
	for (uint32_t group = 0; group < lanes->groups.list.count; group++) {
		add_lane(all, &each[group]);
		if (each[group].running || each[group].waiting)
			each[count++] = each[group];
	}
	if (lanes->groups.by != GROUP_BY_RANK || count > MOST_LANES)
		qsort(each, count, sizeof(*each), busiest_first);
	lanes->list.count = count + 1;
	return NULL;
}

static struct error *assign_lanes(struct lanes *lanes, uint32_t *of_total, uint32_t total_count)
{
	AUTO(free)
	uint32_t *of_group = huge_pages_calloc(lanes->groups.list.count, sizeof(uint32_t));
	if (!of_group)
		return error_no_memory();
	for (uint32_t lane = 1; lane < lanes->list.count; lane++) {
		of_group[lanes->list.items[lane].group] = MIN(lane, MOST_LANES + 1);
		if (lane > MOST_LANES + 1)
			add_lane(&lanes->list.items[MOST_LANES + 1], &lanes->list.items[lane]);
	}
	if (lanes->list.count > MOST_LANES + 2) {
		lanes->rest_count = lanes->list.count - 1 - MOST_LANES;
		lanes->list.count = MOST_LANES + 2;
		vec_last(&lanes->list)->group = NO_INDEX;
	}
	for (uint32_t i = 0; i < total_count; i++)
		of_total[i] = of_total[i] == NO_INDEX ? 0 : of_group[of_total[i]];
	return NULL;
}

static void add_samples(struct lanes *lanes, const struct timed_samples *samples,
			const uint32_t *of_total)
{
	struct time_bins columns = lanes->columns;
	struct time_span shown = {columns.from, columns.from + columns.count * columns.width};
	uint32_t first_tick = columns.from / samples->tick_ns,
		 ticks = columns.width / samples->tick_ns;
	vec_each(sample, &samples->list) {
		uint64_t end = sample->tick * samples->tick_ns, weight = sample->weight;
		if (!time_span_clips(shown, sample->is_wait, &end, &weight) ||
		    !of_total[sample->total])
			continue;
		uint64_t *weights = lanes_weights(lanes, of_total[sample->total], sample->is_wait);
		if (sample->is_wait)
			time_bins_add(columns, weights, 1, true, end, weight);
		else
			weights[(sample->tick - first_tick) / ticks] += weight;
	}
	for (uint32_t lane = 1; lane < lanes->list.count; lane++)
		for (uint32_t i = 0; i < 2 * columns.count; i++)
			lanes->weights[i] += lanes_weights(lanes, lane, false)[i];
}

struct error *lanes_update(struct lanes *lanes, const struct view *view,
			   const struct timed_samples *samples, const struct narrowing *narrowing,
			   enum group_by by, struct time_bins columns)
{
	const struct profile *profile = view->profile;
	uint32_t count = profile->totals.count;
	SCOPED(lanes_fini) struct lanes last = *lanes;
	*lanes = (struct lanes){.columns = columns};
	AUTO(free) uint32_t *of_total = huge_pages_calloc(count, sizeof(uint32_t));
	TRY(of_total ? groups_init(&lanes->groups, profile, by) : error_no_memory());
	TRY(list_lanes(lanes, profile, narrowing, of_total));
	TRY(assign_lanes(lanes, of_total, count));
	lanes->fingerprint =
		hash_pair(hash_pair(hash_bytes(of_total, count * sizeof(*of_total)),
				    hash_bytes(profile->totals.items,
					       count * sizeof(*profile->totals.items))),
			  hash_pair(hash_pair(columns.from, columns.width), columns.count));
	if (last.weights && last.fingerprint == lanes->fingerprint &&
	    last.list.count == lanes->list.count) {
		lanes->weights = TAKE(last.weights);
		return NULL;
	}
	lanes->weights =
		huge_pages_calloc(2ULL * lanes->list.count * columns.count, sizeof(uint64_t));
	if (!lanes->weights)
		return error_no_memory();
	add_samples(lanes, samples, of_total);
	return NULL;
}

void lanes_fini(struct lanes *lanes)
{
	groups_fini(&lanes->groups);
	vec_fini(&lanes->list);
	free(lanes->weights);
	*lanes = (struct lanes){0};
}
