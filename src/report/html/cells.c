#include "report/html/cells.h"

#include "base/containers/sort.h"

struct placed_total {
	uint64_t key; // its leaf and set
	uint32_t total, cell;
};

void html_cells_fini(struct html_cells *cells)
{
	vec_fini(&cells->list);
	vec_fini(&cells->of_stack);
	id_map_fini(&cells->of_activity);
}

struct error *html_cells_add(struct html_cells *cells, const struct profile *profile,
			     const struct html_tree *tree, const struct html_tallies *tallies)
{
	const struct profile_total *totals = profile->totals.items;
	SCOPED(vec_fini) VEC(struct placed_total) order = {0};
	id_map_fini(&cells->of_activity);
	cells->of_activity = (struct id_map){0};
	if (!vec_resize(&order, profile->totals.count) ||
	    !vec_resize(&cells->of_stack, profile->stacks.count))
		return error_no_memory();
	for (uint32_t i = 0; i < order.count; i++) {
		uint64_t leaf = tree->leaf_of_stack[totals[i].activity.stack];
		uint32_t set = tallies->of_total.count ? tallies->of_total.items[i] : 0;
		order.items[i] = (struct placed_total){.key = leaf << 32 | set, .total = i};
	}
	if (!sort_by_key(order.items, order.count, sizeof(*order.items)))
		return error_no_memory();
	uint32_t *of_stack = cells->of_stack.items;
	vec_each(placed, &order) {
		if ((placed == order.items || placed[-1].key != placed->key) &&
		    !vec_push(&cells->list, placed->key))
			return error_no_memory();
		of_stack[totals[placed->total].activity.stack] = placed->cell =
			cells->list.count - 1;
	}
	// Each stack now has the last of its cells, so one with several is found at its first.
	vec_each(placed, &order) {
		const struct profile_activity *activity = &totals[placed->total].activity;
		if (of_stack[activity->stack] == placed->cell)
			continue;
		of_stack[activity->stack] = NO_INDEX;
		if (!id_map_set(&cells->of_activity, html_activity_key(activity), placed->cell))
			return error_no_memory();
	}
	return NULL;
}

struct error *html_cells_write(const struct html_cells *cells, uint32_t leaves,
			       struct html_output *output)
{
	enum { COUNT, SET };
	static const char *const names[] = {"leaf.cells", "cell.set"};
	struct buffer columns[COUNT_OF(names)] = {0};
	for (uint32_t leaf = 0, at = 0; leaf < leaves; leaf++) {
		uint32_t first = at;
		for (; at < cells->list.count && cells->list.items[at] >> 32 == leaf; at++)
			buffer_put_uleb(&columns[SET], (uint32_t)cells->list.items[at]);
		buffer_put_uleb(&columns[COUNT], at - first);
	}
	return html_write_columns(output->stream, names, columns, COUNT_OF(names));
}
