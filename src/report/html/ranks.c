#include "report/html/ranks.h"

#include "analysis/parallel/parallel_state.h"
#include "analysis/parallel/spread.h"
#include "base/containers/sort.h"

enum { MOST_ROWS = 40 };

enum { WEIGHTS, LEAF_ROWS, COLUMN_COUNT };

struct heat_map {
	const struct profile *profile;
	const struct html_forest *forest;
	struct members ranks;
	struct json *json;
	uint32_t rows; // so far
	struct buffer columns[COLUMN_COUNT];
};

static void heat_map_fini(struct heat_map *map)
{
	members_fini(&map->ranks);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		buffer_fini(&map->columns[i]);
}

static struct error *put_leaf_rows(struct heat_map *map, const uint32_t *row_of_stack,
				   uint32_t count)
{
	SCOPED(vec_fini) VEC(uint32_t) rows = {0};
	if (!vec_resize(&rows, map->forest->leaves))
		return error_no_memory();
	for (uint32_t stack = 0; stack < map->profile->stacks.count; stack++) {
		uint32_t leaf = map->forest->trees.items[0].leaf_of_stack[stack];
		if (leaf < rows.count && row_of_stack[stack] < count)
			rows.items[leaf] = map->rows + row_of_stack[stack] + 1;
	}
	vec_each(row, &rows)
		buffer_put_uleb(&map->columns[LEAF_ROWS], *row);
	map->rows += count;
	return NULL;
}

/* Adds `count` rows. A stack whose row is not one of those is left out. */
static struct error *add_rows(struct heat_map *map, const uint32_t *row_of_stack, uint32_t count)
{
	size_t ranks = map->ranks.ids.count;
	AUTO(free) uint64_t *cells = calloc(count * ranks + 1, sizeof(*cells));
	if (!cells)
		return error_no_memory();
	for (size_t rank = 0; rank < ranks; rank++) {
		member_each_total(total, &map->ranks, rank) {
			uint32_t row = row_of_stack[total->activity.stack];
			if (row < count)
				cells[row * ranks + rank] += total->weight;
		}
	}
	for (size_t i = 0; i < count * ranks; i++)
		buffer_put_uleb(&map->columns[WEIGHTS], cells[i]);
	return count ? put_leaf_rows(map, row_of_stack, count) : NULL;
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

typedef VEC(struct keyed_row) candidates; // the hottest has the least key

/* Adds a row for the hottest of `count` ids, and spoils `of_stack`. They are chosen by their
 * slowest rank, for which all the others wait. */
static struct error *add_hottest(struct heat_map *map, uint32_t *of_stack, uint32_t count,
				 candidates *hottest)
{
	AUTO(free) struct spread *spreads = NULL;
	SCOPED(vec_fini) VEC(uint32_t) row_of = {0}; // by id: its row plus 1, or 0
	if (!of_stack || !vec_resize(&row_of, count + 1ULL))
		return error_no_memory();
	TRY(spreads_find(&map->ranks, of_stack, count, &spreads));
	for (uint32_t i = 0; i < count; i++)
		if (spreads[i].max && !vec_push(hottest, (struct keyed_row){~spreads[i].max, i}))
			return error_no_memory();
	if (!sort_by_key(hottest->items, hottest->count, sizeof(*hottest->items)))
		return error_no_memory();
	hottest->count = MIN(hottest->count, MOST_ROWS);
	vec_each(each, hottest)
		row_of.items[each->row] = each - hottest->items + 1;
	for (uint32_t stack = 0; stack < map->profile->stacks.count; stack++)
		if (of_stack[stack] < count)
			of_stack[stack] = row_of.items[of_stack[stack]] - 1;
	return add_rows(map, of_stack, hottest->count);
}

static struct error *add_states(struct heat_map *map, const struct parallel_states *states)
{
	json_begin_array(map->json, "states");
	for (unsigned i = 0; states->of_stack && i < PARALLEL_STATE_COUNT; i++)
		json_string(map->json, NULL, parallel_state_keys[i]);
	json_end_array(map->json);
	return states->of_stack ? add_rows(map, states->of_stack, PARALLEL_STATE_COUNT) : NULL;
}

/* These rows add up to the state of being in MPI. Spoils `mpi_entry`. */
static struct error *add_mpi_calls(struct heat_map *map, struct parallel_states *states)
{
	const struct profile *profile = map->profile;
	SCOPED(vec_fini) candidates hottest = {0};
	uint32_t *of_stack = states->mpi_entry;
	for (uint32_t i = 0; of_stack && i < profile->stacks.count; i++)
		of_stack[i] = of_stack[i] != NO_INDEX && states->of_stack[i] == PARALLEL_MPI
				      ? profile_function_at(profile, of_stack[i])->name
				      : NO_INDEX;
	if (of_stack)
		TRY(add_hottest(map, of_stack, profile->strings.count, &hottest));
	json_begin_array(map->json, "calls");
	vec_each(call, &hottest)
		json_string(map->json, NULL, profile_text(profile, call->row));
	json_end_array(map->json);
	return NULL;
}

static struct error *add_functions(struct heat_map *map)
{
	SCOPED(vec_fini) candidates hottest = {0};
	AUTO(free)
	uint32_t *of_stack = innermost_functions(map->forest, map->profile->stacks.count);
	TRY(add_hottest(map, of_stack, map->forest->functions.count, &hottest));
	json_begin_array(map->json, "functions");
	vec_each(function, &hottest)
		json_unsigned(map->json, NULL, function->row);
	json_end_array(map->json);
	return NULL;
}

struct error *html_ranks_write(const struct view *view, const struct html_forest *forest,
			       struct html_output *output)
{
	static const char *const names[COLUMN_COUNT] = {"rank.weight", "leaf.row"};
	SCOPED(heat_map_fini)
	struct heat_map map = {
		.profile = view->profile, .forest = forest, .json = &output->details};
	SCOPED(parallel_states_fini) struct parallel_states states = {0};
	TRY(members_init(&map.ranks, view, ACROSS_RANKS, NULL));
	if (map.ranks.ids.count < 2)
		return NULL;
	TRY(parallel_states_init(&states, view));
	json_begin_object(map.json, "ranks");
	json_begin_array(map.json, "numbers");
	vec_each(rank, &map.ranks.ids)
		json_unsigned(map.json, NULL, *rank);
	json_end_array(map.json);
	TRY(add_states(&map, &states) ?: add_mpi_calls(&map, &states) ?: add_functions(&map));
	json_end_object(map.json);
	return html_write_columns(output->stream, names, map.columns, COLUMN_COUNT);
}
