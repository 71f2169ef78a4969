#include "analysis/parallel/thread_lanes.h"

#include "analysis/parallel/parallel_state.h"
#include "analysis/view_totals.h"
#include "base/containers/huge_pages.h"
#include "base/containers/sort.h"

enum { HELPS_BELOW_ONE_IN = 100 }; // of the busiest lane's work

struct change {
	uint64_t key; // twice its time, and one more for a start
	uint32_t thread;
};

typedef VEC(struct change) change_list;

static void sum_work(const struct view *view, const uint32_t *states, uint64_t *work)
{
	view_each_total(total, view)
		if (profile_state_has_stack(total->activity.state) &&
		    !(states && states[total->activity.stack] == PARALLEL_MPI))
			work[total->activity.thread] += total->weight;
}

static bool list_changes(const struct profile *profile, const uint64_t *work, change_list *out)
{
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.items[i];
		uint64_t origin = profile->runs.items[profile->processes.items[thread->process].run]
					  .start_time;
		uint64_t start = MIN(clock_since(thread->start_time, origin), INT64_MAX - 1);
		uint64_t end = thread->end_time ? clock_since(thread->end_time, origin) : INT64_MAX;
		if (work[i] &&
		    !(vec_push(out, (struct change){2 * start + 1, i}) &&
		      vec_push(out, (struct change){2 * MIN(MAX(end, start + 1), INT64_MAX), i})))
			return false;
	}
	return sort_by_key(out->items, out->count, sizeof(*out->items));
}

/* Each takes the first free lane, so that the threads of one round line up with the next's. */
static bool take_lanes(const change_list *changes, uint32_t *lane_of_thread)
{
	uint32_t most = changes->count / 2, first_free = 0;
	AUTO(free) bool *is_taken = huge_pages_calloc(most, sizeof(bool));
	if (!is_taken)
		return false;
	vec_each(change, changes) {
		uint32_t *lane = &lane_of_thread[change->thread];
		bool starts = change->key % 2;
		if (starts)
			first_free = *lane =
				(bool *)rawmemchr(is_taken + first_free, false) - is_taken;
		is_taken[*lane] = starts;
		first_free = MIN(first_free, *lane);
	}
	return true;
}

struct error *thread_lanes_count(const struct profile *profile, const uint64_t *work, uint32_t *out)
{
	SCOPED(vec_fini) change_list changes = {0};
	if (!list_changes(profile, work, &changes))
		return error_no_memory();
	uint32_t alive = *out = 0;
	vec_each(change, &changes) {
		alive += change->key % 2 ? 1 : -1;
		*out = MAX(*out, alive);
	}
	return NULL;
}

struct error *thread_lanes_find(const struct view *view, const uint32_t *states,
				uint32_t *lane_of_thread, uint32_t *lane_count)
{
	uint32_t count = view->profile->threads.count;
	AUTO(free) uint64_t *work = huge_pages_calloc(count, sizeof(*work));
	AUTO(free) uint64_t *in_lane = huge_pages_calloc(count, sizeof(*in_lane));
	AUTO(free) uint32_t *kept_as = huge_pages_calloc(count, sizeof(*kept_as));
	SCOPED(vec_fini) change_list changes = {0};
	if (!work || !in_lane || !kept_as)
		return error_no_memory();
	sum_work(view, states, work);
	if (!list_changes(view->profile, work, &changes) || !take_lanes(&changes, lane_of_thread))
		return error_no_memory();

	uint64_t busiest = 0;
	for (uint32_t i = 0; i < count; i++)
		if (work[i]) {
			in_lane[lane_of_thread[i]] += work[i];
			busiest = MAX(busiest, in_lane[lane_of_thread[i]]);
		}
	*lane_count = 0;
	for (uint32_t lane = 0; lane < count; lane++)
		kept_as[lane] =
			in_lane[lane] > busiest / HELPS_BELOW_ONE_IN ? (*lane_count)++ : NO_INDEX;
	for (uint32_t i = 0; i < count; i++)
		lane_of_thread[i] = work[i] ? kept_as[lane_of_thread[i]] : NO_INDEX;
	return NULL;
}
