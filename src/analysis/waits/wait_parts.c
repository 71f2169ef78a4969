#include "analysis/waits/wait_parts.h"

#include "analysis/view_totals.h"
#include "base/containers/id_map.h"

/* One thread in one stack and state. */
struct activity_sum {
	struct profile_activity activity;
	uint64_t weight, explained;
	const struct profile_wait *first;
	bool has_other_objects, has_other_holders;
};

struct activity_sums {
	VEC(struct activity_sum) list;
	struct id_map rows[2]; // of those that are running, and blocked
};

static void activity_sums_fini(struct activity_sums *sums)
{
	vec_fini(&sums->list);
	id_map_fini(&sums->rows[0]);
	id_map_fini(&sums->rows[1]);
}

/* NULL if there is none and none is to be added, or without memory. */
static struct activity_sum *sum_of(struct activity_sums *sums, struct profile_activity activity,
				   bool adds)
{
	struct id_map *rows = &sums->rows[activity.state == PROFILE_STATE_BLOCKED];
	uint64_t key = (uint64_t)activity.thread << 32 | activity.stack;
	uint32_t row = id_map_get(rows, key);
	if (row != NO_INDEX)
		return &sums->list.items[row];
	return adds && id_map_set(rows, key, sums->list.count) &&
			       vec_push(&sums->list, (struct activity_sum){.activity = activity})
		       ? vec_last(&sums->list)
		       : NULL;
}

static struct error *add_up(const struct view *view, struct activity_sums *sums)
{
	vec_each(wait, &view->profile->waits) {
		struct activity_sum *sum = sum_of(sums, wait->activity, true);
		if (!sum)
			return error_no_memory();
		const struct profile_wait *first = sum->first = sum->first ?: wait;
		if (__builtin_add_overflow(sum->explained, wait->weight, &sum->explained))
			sum->explained = UINT64_MAX;
		sum->has_other_objects |= wait->kind != first->kind || wait->name != first->name ||
					  wait->address != first->address;
		sum->has_other_holders |= wait->holder_tid != first->holder_tid;
	}
	view_each_total(total, view) {
		bool is_blocked = total->activity.state == PROFILE_STATE_BLOCKED;
		struct activity_sum *sum = sum_of(sums, total->activity, is_blocked);
		if (sum)
			sum->weight += total->weight;
		else if (is_blocked)
			return error_no_memory();
	}
	return NULL;
}

static struct profile_wait rest_of(const struct activity_sum *sum)
{
	struct profile_wait rest = {.activity = sum->activity,
				    .call = sum->first ? sum->first->call : sum->activity.syscall,
				    .module = NO_INDEX,
				    .weight = sum->weight};
	if (sum->first && profile_object_is_io(sum->first->kind))
		rest.kind = PROFILE_OBJECT_DESCRIPTOR;
	if (sum->explained <= sum->weight) {
		rest.weight -= sum->explained;
	} else if (sum->first && !sum->has_other_objects) {
		rest.kind = sum->first->kind;
		rest.name = sum->first->name;
		rest.address = sum->first->address;
		rest.holder_tid = sum->has_other_holders ? 0 : sum->first->holder_tid;
	}
	return rest;
}

struct error *wait_parts_find(const struct view *view, wait_part_list *out)
{
	const struct profile *profile = view->profile;
	SCOPED(activity_sums_fini) struct activity_sums sums = {0};
	TRY(add_up(view, &sums));
	vec_each(wait, &profile->waits) {
		const struct activity_sum *sum = sum_of(&sums, wait->activity, false);
		if (sum && sum->explained <= sum->weight && wait->weight && !vec_push(out, *wait))
			return error_no_memory();
	}
	bool is_finished = profile_is_finished(profile);
	vec_each(sum, &sums.list) {
		// Running time that a whole table does not claim is no I/O: --hide has joined
		// stacks.
		if (is_finished && sum->activity.state != PROFILE_STATE_BLOCKED &&
		    sum->explained <= sum->weight)
			continue;
		struct profile_wait rest = rest_of(sum);
		if (rest.weight && !vec_push(out, rest))
			return error_no_memory();
	}
	return NULL;
}

struct error *wait_parts_find_cut(const struct view *view, wait_part_list *out)
{
	SCOPED(activity_sums_fini) struct activity_sums sums = {0};
	TRY(add_up(view, &sums));
	vec_each(sum, &sums.list) {
		sum->weight = 0;
		if (!vec_push(out, rest_of(sum)))
			return error_no_memory();
	}
	return NULL;
}
