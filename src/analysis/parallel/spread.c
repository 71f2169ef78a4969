#include "analysis/parallel/spread.h"

#include "analysis/parallel/thread_lanes.h"
#include "base/containers/huge_pages.h"
#include "base/containers/sort.h"

struct ranked_thread {
	uint64_t rank;
	uint32_t thread;
};

static struct error *list_ranks(struct members *members, const struct view *view,
				uint32_t *member_of_thread)
{
	const struct profile *profile = view->profile;
	SCOPED(vec_fini) VEC(struct ranked_thread) threads = {0};
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		uint32_t rank = profile->processes.items[profile->threads.items[i].process].rank;
		if (rank != NO_INDEX && view->kept_threads[i] &&
		    !vec_push(&threads, (struct ranked_thread){rank, i}))
			return error_no_memory();
	}
	if (!sort_by_key(threads.items, threads.count, sizeof(*threads.items)))
		return error_no_memory();
	vec_each(thread, &threads) {
		bool is_new = !members->ids.count || *vec_last(&members->ids) != thread->rank;
		if (is_new && !vec_push(&members->ids, thread->rank))
			return error_no_memory();
		member_of_thread[thread->thread] = members->ids.count - 1;
	}
	return NULL;
}

static struct error *list_lanes(struct members *members, const struct view *view,
				const uint32_t *states, uint32_t *member_of_thread)
{
	uint32_t count;
	TRY(thread_lanes_find(view, states, member_of_thread, &count));
	return vec_resize(&members->ids, count) ? NULL : error_no_memory();
}

static struct error *sort_blocks(struct members *members, const struct profile *profile,
				 const uint32_t *member_of_thread)
{
	if (!members->of_view)
		TRY(thread_totals_add(&members->own, profile, profile->totals.items,
				      profile->totals.count));
	const struct thread_totals *packed = members->of_view ?: &members->own;
	uint32_t *first = members->first = calloc(members->ids.count + 2ULL, sizeof(uint32_t));
	members->blocks = huge_pages_calloc(packed->blocks.count, sizeof(*members->blocks));
	if (!first || !members->blocks)
		return error_no_memory();
	// Counted two places up, the starts end in their own once they have served as cursors.
	vec_each(block, &packed->blocks)
		if (member_of_thread[block->thread] != NO_INDEX)
			first[member_of_thread[block->thread] + 2]++;
	for (uint32_t member = 0; member < members->ids.count; member++)
		first[member + 2] += first[member + 1];
	vec_each(block, &packed->blocks)
		if (member_of_thread[block->thread] != NO_INDEX)
			members->blocks[first[member_of_thread[block->thread] + 1]++] = *block;
	return NULL;
}

struct error *members_init(struct members *members, const struct view *view, enum across across,
			   const uint32_t *states)
{
	*members = (struct members){.across = across, .of_view = view->by_thread};
	const struct profile *profile = view->profile;
	size_t size = (profile->threads.count + 1ULL) * sizeof(uint32_t);
	AUTO(free) uint32_t *member_of_thread = malloc(size);
	if (!member_of_thread)
		return error_no_memory();
	memset(member_of_thread, 0xff, size);
	TRY(across == ACROSS_RANKS ? list_ranks(members, view, member_of_thread)
				   : list_lanes(members, view, states, member_of_thread));
	return members->ids.count ? sort_blocks(members, profile, member_of_thread) : NULL;
}

void members_fini(struct members *members)
{
	vec_fini(&members->ids);
	free(TAKE(members->first));
	free(TAKE(members->blocks));
	thread_totals_fini(&members->own);
}

/* What one member has of a key. */
struct part {
	uint64_t weight, largest_total;
	uint32_t thread; // of that total
};

static void spread_add(struct spread *spread, struct part part)
{
	uint64_t weight = part.weight;
	spread->sum += weight;
	spread->min = spread->members_with_any++ ? MIN(spread->min, weight) : weight;
	if (weight > spread->max) {
		spread->max = weight;
		spread->thread_of_max = part.thread;
	}
}

struct error *spreads_find(const struct members *members, const uint32_t *key_of_stack,
			   uint32_t key_count, struct spread **out)
{
	AUTO(free) struct spread *spreads = huge_pages_calloc(key_count, sizeof(*spreads));
	AUTO(free) struct part *parts = huge_pages_calloc(key_count, sizeof(*parts));
	SCOPED(vec_fini) VEC(uint32_t) touched = {0};
	if (!spreads || !parts)
		return error_no_memory();
	for (uint32_t member = 0; member < members->ids.count; member++) {
		member_each_total(total, members, member) {
			uint32_t key = key_of_stack[total->activity.stack];
			if (key == NO_INDEX || !total->weight)
				continue;
			struct part *part = &parts[key];
			if (!part->weight && !vec_push(&touched, key))
				return error_no_memory();
			part->weight += total->weight;
			part->thread = total->weight > part->largest_total ? total->activity.thread
									   : part->thread;
			part->largest_total = MAX(part->largest_total, total->weight);
		}
		vec_each(key, &touched) {
			spread_add(&spreads[*key], parts[*key]);
			parts[*key] = (struct part){0};
		}
		touched.count = 0;
	}
	for (uint32_t key = 0; key < key_count; key++)
		if (spreads[key].members_with_any < members->ids.count)
			spreads[key].min = 0;
	*out = TAKE(spreads);
	return NULL;
}
