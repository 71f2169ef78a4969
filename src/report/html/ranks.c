#include "report/html/ranks.h"

#include "analysis/parallel/parallel_state.h"
#include "analysis/parallel/spread.h"
#include "base/containers/sort.h"

enum { MOST_FUNCTIONS = 40 };

struct heat_map {
	const struct profile *profile;
	struct members ranks;
	struct json *json;
	struct buffer weights; // the rows so far
};

static void heat_map_fini(struct heat_map *map)
{
	members_fini(&map->ranks);
	buffer_fini(&map->weights);
}

/* Adds `count` rows. A stack whose row is not one of those is left out. */
static struct error *add_rows(struct heat_map *map, const uint32_t *row_of_stack, uint32_t count)
{
	size_t ranks = map->ranks.ids.count;
	AUTO(free) uint64_t *cells = calloc(count * ranks + 1, sizeof(*cells));
	if (!cells)
		return error_no_memory();
	for (size_t rank = 0; rank < ranks; rank++) {
		for (uint32_t i = map->ranks.first[rank]; i < map->ranks.first[rank + 1]; i++) {
			const struct profile_total *total =
				&map->profile->totals.items[map->ranks.totals[i]];
			uint32_t row = row_of_stack[total->activity.stack];
			if (row < count)
				cells[row * ranks + rank] += total->weight;
		}
	}
	for (size_t i = 0; i < count * ranks; i++)
		buffer_put_uleb(&map->weights, cells[i]);
	return NULL;
}

static struct error *add_states(struct heat_map *map, const struct view *view)
{
	SCOPED(parallel_states_fini) struct parallel_states states = {0};
	TRY(parallel_states_init(&states, view));
	json_begin_array(map->json, "states");
	for (unsigned i = 0; states.of_stack && i < PARALLEL_STATE_COUNT; i++)
		json_string(map->json, NULL, parallel_state_keys[i]);
	json_end_array(map->json);
	return states.of_stack ? add_rows(map, states.of_stack, PARALLEL_STATE_COUNT) : NULL;
}

/* The innermost function of each stack that has a total, for the caller to free; or NULL. */
static uint32_t *innermost_functions(const struct html_forest *forest, uint32_t stacks)
{
	SCOPED(vec_fini) VEC(uint32_t) of_leaf = {0};
	vec_each(node, &forest->nodes)
		if (node->is_leaf && !vec_push(&of_leaf, forest->sites.items[node->site].function))
			return NULL;
	uint32_t *of_stack = calloc(stacks + 1ULL, sizeof(*of_stack));
	for (uint32_t stack = 0; of_stack && stack < stacks; stack++) {
		uint32_t leaf = forest->trees.items[0].leaf_of_stack[stack];
		of_stack[stack] = leaf < of_leaf.count ? of_leaf.items[leaf] : NO_INDEX;
	}
	return of_stack;
}

struct candidate {
	uint64_t key; // the hottest has the least
	uint32_t function;
};

/* They are chosen by their slowest rank, for which all the others wait. */
static struct error *add_functions(struct heat_map *map, const struct html_forest *forest)
{
	uint32_t count = forest->functions.count, stacks = map->profile->stacks.count;
	AUTO(free) uint32_t *of_stack = innermost_functions(forest, stacks);
	AUTO(free) struct spread *spreads = NULL;
	SCOPED(vec_fini) VEC(struct candidate) hottest = {0};
	SCOPED(vec_fini) VEC(uint32_t) row_of = {0}; // by function: its row plus 1, or 0
	if (!of_stack || !vec_resize(&row_of, count))
		return error_no_memory();
	TRY(spreads_find(&map->ranks, map->profile, of_stack, count, &spreads));
	for (uint32_t i = 0; i < count; i++)
		if (spreads[i].max && !vec_push(&hottest, (struct candidate){~spreads[i].max, i}))
			return error_no_memory();
	if (!sort_by_key(hottest.items, hottest.count, sizeof(*hottest.items)))
		return error_no_memory();

	uint32_t rows = MIN(hottest.count, MOST_FUNCTIONS);
	json_begin_array(map->json, "functions");
	for (uint32_t row = 0; row < rows; row++) {
		json_unsigned(map->json, NULL, hottest.items[row].function);
		row_of.items[hottest.items[row].function] = row + 1;
	}
	json_end_array(map->json);
	for (uint32_t stack = 0; stack < stacks; stack++)
		if (of_stack[stack] < row_of.count)
			of_stack[stack] = row_of.items[of_stack[stack]] - 1;
	return add_rows(map, of_stack, rows);
}

struct error *html_ranks_write(const struct view *view, const struct html_forest *forest,
			       struct html_output *output)
{
	SCOPED(heat_map_fini)
	struct heat_map map = {.profile = view->profile, .json = &output->details};
	TRY(members_init(&map.ranks, view, ACROSS_RANKS));
	if (map.ranks.ids.count < 2)
		return NULL;
	json_begin_object(map.json, "ranks");
	json_begin_array(map.json, "numbers");
	vec_each(rank, &map.ranks.ids)
		json_unsigned(map.json, NULL, *rank);
	json_end_array(map.json);
	TRY(add_states(&map, view));
	TRY(add_functions(&map, forest));
	json_end_object(map.json);
	return html_write_columns(output->stream, (const char *[]){"rank.weight"}, &map.weights, 1);
}
