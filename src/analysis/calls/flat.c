#include "analysis/calls/flat.h"

#include "base/containers/huge_pages.h"
#include "base/containers/sort.h"

static struct error *walk_for_totals(__attribute__((unused)) void *context,
				     const struct call_tree *tree, struct flat_row *rows)
{
	struct {
		struct cost total;
		uint64_t on_path;
	} *sums = huge_pages_calloc(tree->groups.list.count, sizeof(*sums));
	if (!sums)
		return error_no_memory();
	for (struct call_walk walk = {.tree = tree}; call_walk_next(&walk);) {
		uint32_t group = tree->nodes.items[walk.node].group;
		if (!walk.leaving) {
			sums[group].on_path++;
		} else if (!--sums[group].on_path) {
			cost_add(&sums[group].total, call_tree_total(tree, walk.node));
		}
	}
	for (uint32_t group = 0; group < tree->groups.list.count; group++)
		rows[group].total = sums[group].total;
	free(sums);
	return NULL;
}

static void sum_selves(struct flat *flat, const struct profile *profile)
{
	vec_each(total, &profile->totals) {
		struct flat_row *row = &flat->rows.items[flat_group_of(flat, total->activity)];
		cost_add(&row->self, cost_of(total));
		row->runnable +=
			total->activity.state == PROFILE_STATE_RUNNABLE ? total->weight : 0;
	}
	flat->whole = call_tree_total(&flat->tree, CALL_TREE_ROOT);
}

static void sum_threads(struct flat *flat, const struct view *view)
{
	view_each_total(total, view) {
		struct flat_row *row =
			&flat->rows.items[flat->tree.groups.of[total->activity.thread]];
		cost_add(&row->self, cost_of(total));
		row->runnable +=
			total->activity.state == PROFILE_STATE_RUNNABLE ? total->weight : 0;
	}
	vec_each(row, &flat->rows) {
		row->total = row->self;
		cost_add(&flat->whole, row->self);
	}
}

static struct error *count_processes(struct flat *flat, const struct view *view)
{
	const struct profile *profile = view->profile;
	AUTO(free) bool *is_sampled = view_sampled_threads(view);
	AUTO(free) bool *is_counted = huge_pages_calloc(profile->processes.count, sizeof(bool));
	flat->process_counts = huge_pages_calloc(flat->rows.count, sizeof(uint32_t));
	if (!is_sampled || !is_counted || !flat->process_counts)
		return error_no_memory();
	for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
		uint32_t process = profile->threads.items[thread].process;
		flat->process_counts[flat->tree.groups.of[thread]] +=
			is_sampled[thread] && !is_counted[process];
		is_counted[process] |= is_sampled[thread];
	}
	return NULL;
}

/* The rows come in the order of their groups, and each sort keeps the order of the one before. */
static struct error *keep_hottest_first(struct flat *flat)
{
	SCOPED(vec_fini) __typeof__(flat->rows) all = flat->rows;
	SCOPED(vec_fini) VEC(struct keyed_row) order = {0};
	memset(&flat->rows, 0, sizeof(flat->rows));
	for (uint32_t group = 0; group < all.count; group++)
		if (!cost_is_zero(all.items[group].total) &&
		    !vec_push(&order, (struct keyed_row){~all.items[group].total.weight, group}))
			return error_no_memory();
	if (!sort_by_key(order.items, order.count, sizeof(*order.items)))
		return error_no_memory();
	vec_each(each, &order)
		each->key = ~all.items[each->row].self.weight;
	if (!sort_by_key(order.items, order.count, sizeof(*order.items)) ||
	    !huge_pages_reserve(&flat->rows, order.count))
		return error_no_memory();
	vec_each(each, &order) {
		all.items[each->row].group = each->row;
		flat->rows.items[flat->rows.count++] = all.items[each->row];
	}
	return NULL;
}

static int compare_by_total(const void *left, const void *right)
{
	const struct flat_row *a = left, *b = right;
	// Of a caller and its only callee, the caller comes first.
	return COMPARE(b->total.weight, a->total.weight) ?:
	       COMPARE(a->self.weight, b->self.weight)	 ?:
							   COMPARE(a->group, b->group);
}

struct error *flat_init_by(struct flat *flat, const struct view *view, enum group_by by,
			   flat_totaller *add_totals, void *context)
{
	*flat = (struct flat){0};
	TRY(group_by_is_code(by) ? call_tree_init_unsorted(&flat->tree, view, by)
				 : groups_init(&flat->tree.groups, view->profile, by));
	if (!huge_pages_reserve(&flat->rows, flat->tree.groups.list.count) ||
	    !vec_resize(&flat->rows, flat->tree.groups.list.count))
		return error_no_memory();
	if (group_by_is_code(by)) {
		sum_selves(flat, view->profile);
		TRY(add_totals(context, &flat->tree, flat->rows.items));
	} else {
		sum_threads(flat, view);
	}
	if (by == GROUP_BY_COMMAND)
		TRY(count_processes(flat, view));
	return keep_hottest_first(flat);
}

struct error *flat_init(struct flat *flat, const struct view *view, enum group_by by)
{
	return flat_init_by(flat, view, by, walk_for_totals, NULL);
}

void flat_fini(struct flat *flat)
{
	call_tree_fini(&flat->tree);
	free(TAKE(flat->process_counts));
	vec_fini(&flat->rows);
}

struct error *flat_add_unsampled(struct flat *flat, const struct view *view)
{
	uint32_t count = flat->tree.groups.list.count;
	AUTO(free) bool *wanted = huge_pages_calloc(count, sizeof(bool));
	if (!wanted)
		return error_no_memory();
	if (group_by_is_code(flat->tree.groups.by))
		memset(wanted, true, count);
	else
		for (uint32_t thread = 0; thread < view->profile->threads.count; thread++)
			wanted[flat->tree.groups.of[thread]] |= view->kept_threads[thread];
	vec_each(row, &flat->rows)
		wanted[row->group] = false;
	for (uint32_t group = 0; group < count; group++)
		if (wanted[group] && flat_group(flat, group)->kind == GROUP_REAL &&
		    !vec_push(&flat->rows, (struct flat_row){.group = group}))
			return error_no_memory();
	return NULL;
}

void flat_sort_by_total(struct flat *flat)
{
	vec_sort(&flat->rows, compare_by_total);
}
