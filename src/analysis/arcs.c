#include "analysis/arcs.h"

#include "base/large.h"

/* An arc while it is being added up. */
struct arc_sum {
	struct cost entering, total;
	uint32_t on_stack;
	uint8_t flags;
	uint64_t ends; // caller, then callee
};

struct collector {
	const struct call_tree *tree;
	struct hash_index index;
	VEC(struct arc_sum) sums;
	uint32_t *arc_of_node;
	uint32_t *on_stack; // by group
};

static void collector_fini(struct collector *collector)
{
	hash_index_fini(&collector->index);
	vec_fini(&collector->sums);
	free(collector->arc_of_node);
	free(collector->on_stack);
}

static uint64_t ends_of(const struct call_tree *tree, uint32_t node)
{
	const struct call_node *nodes = tree->nodes.items;
	return (uint64_t)nodes[nodes[node].parent].group << 32 | nodes[node].group;
}

static void fetch_arcs_ahead(const struct collector *collector, uint32_t node)
{
	const struct hash_index *index = &collector->index;
	if (!index->slots || node + 2ULL * FETCH_AHEAD >= collector->tree->nodes.count)
		return;
	uint32_t far = hash_u64(ends_of(collector->tree, node + 2 * FETCH_AHEAD));
	uint32_t near = hash_u64(ends_of(collector->tree, node + FETCH_AHEAD));
	uint32_t row = index->slots[near & index->mask].row;
	__builtin_prefetch(&index->slots[far & index->mask]);
	if (row != NO_INDEX)
		__builtin_prefetch(&collector->sums.items[row].ends);
}

/* NO_INDEX without memory. */
static uint32_t intern_arc(struct collector *collector, uint64_t ends)
{
	hash_index_each(row, &collector->index, hash_u64(ends))
		if (collector->sums.items[row].ends == ends)
			return row;
	uint32_t added = collector->sums.count;
	bool stored = large_reserve(&collector->sums, 1) &&
		      vec_push(&collector->sums, (struct arc_sum){.ends = ends}) &&
		      hash_index_add(&collector->index, hash_u64(ends), added);
	return stored ? added : NO_INDEX;
}

static void add_up(const struct collector *collector)
{
	const struct call_tree *tree = collector->tree;
	for (struct call_walk walk = {tree}; call_walk_next(&walk);) {
		struct arc_sum *sum = &collector->sums.items[collector->arc_of_node[walk.node]];
		uint32_t *callee_on_stack =
			&collector->on_stack[tree->nodes.items[walk.node].group];
		if (walk.leaving) {
			sum->on_stack--;
			--*callee_on_stack;
			continue;
		}
		struct arc_sum *coming =
			&collector->sums
				 .items[collector->arc_of_node[call_tree_ahead(tree, walk.node)]];
		__builtin_prefetch(&coming->entering);
		__builtin_prefetch(&coming->on_stack);
		if (!sum->on_stack++)
			cost_add(&sum->total, tree->totals[walk.node]);
		if (!(*callee_on_stack)++)
			cost_add(&sum->entering, tree->totals[walk.node]);
	}
}

static struct error *collect(struct arcs *arcs, const struct call_tree *tree)
{
	SCOPED(collector_fini)
	struct collector collector = {
		tree, .arc_of_node = large_calloc(tree->nodes.count, sizeof(uint32_t)),
		.on_stack = large_calloc(tree->groups.list.count, sizeof(uint32_t))};
	if (!collector.arc_of_node || !collector.on_stack)
		return error_no_memory();
	for (uint32_t node = CALL_TREE_ROOT + 1; node < tree->nodes.count; node++) {
		fetch_arcs_ahead(&collector, node);
		uint32_t row = collector.arc_of_node[node] =
			intern_arc(&collector, ends_of(tree, node));
		if (row == NO_INDEX)
			return error_no_memory();
		collector.sums.items[row].flags |= tree->flags.items[node];
	}
	add_up(&collector);
	vec_each(sum, &collector.sums)
		if (!vec_push(&arcs->list, (struct arc){sum->ends >> 32, (uint32_t)sum->ends,
							sum->entering, sum->total, sum->flags}))
			return error_no_memory();
	return NULL;
}

static int compare_sizes(const struct arc *a, const struct arc *b)
{
	return COMPARE(b->entering.weight, a->entering.weight)
		       ?: COMPARE(b->total.weight, a->total.weight);
}

static int compare_by_callee(const void *left, const void *right)
{
	const struct arc *a = left, *b = right;
	return COMPARE(a->callee, b->callee) ?: compare_sizes(a, b) ?: COMPARE(a->caller, b->caller);
}

static int compare_by_caller(const void *left, const void *right, void *list)
{
	const struct arc *a = (struct arc *)list + *(const uint32_t *)left;
	const struct arc *b = (struct arc *)list + *(const uint32_t *)right;
	return COMPARE(a->caller, b->caller) ?: compare_sizes(a, b) ?: COMPARE(a->callee, b->callee);
}

struct error *arcs_init(struct arcs *arcs, const struct call_tree *tree)
{
	*arcs = (struct arcs){0};
	TRY(collect(arcs, tree));
	uint32_t groups = tree->groups.list.count;
	arcs->by_caller = large_calloc(arcs->list.count, sizeof(uint32_t));
	arcs->first_in = large_calloc(groups, sizeof(uint32_t));
	arcs->first_out = large_calloc(groups, sizeof(uint32_t));
	if (!arcs->by_caller || !arcs->first_in || !arcs->first_out)
		return error_no_memory();
	vec_sort(&arcs->list, compare_by_callee);
	for (uint32_t row = 0; row < arcs->list.count; row++) {
		const struct arc *arc = &arcs->list.items[row];
		arcs->by_caller[row] = row;
		arcs->first_in[arc->callee + 1]++;
		if (arc->caller != NO_INDEX)
			arcs->first_out[arc->caller + 1]++;
	}
	qsort_r(arcs->by_caller, arcs->list.count, sizeof(uint32_t), compare_by_caller,
		arcs->list.items);
	for (uint32_t group = 0; group < groups; group++) {
		arcs->first_in[group + 1] += arcs->first_in[group];
		arcs->first_out[group + 1] += arcs->first_out[group];
	}
	return NULL;
}

void arcs_fini(struct arcs *arcs)
{
	vec_fini(&arcs->list);
	free(TAKE(arcs->by_caller));
	free(TAKE(arcs->first_in));
	free(TAKE(arcs->first_out));
}
