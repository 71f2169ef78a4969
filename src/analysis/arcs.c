#include "analysis/arcs.h"

struct collector {
	struct arcs *arcs;
	struct hash_index index;
	VEC(uint32_t) path;	  // the arcs down to the present node
	VEC(uint32_t) arc_uses;	  // by arc: how often it is on that path
	VEC(uint32_t) group_uses; // likewise by group
};

static void collector_fini(struct collector *collector)
{
	hash_index_fini(&collector->index);
	vec_fini(&collector->path);
	vec_fini(&collector->arc_uses);
	vec_fini(&collector->group_uses);
}

/* NO_INDEX without memory. */
static uint32_t intern_arc(struct collector *collector, uint32_t caller, uint32_t callee)
{
	struct arcs *arcs = collector->arcs;
	uint32_t hash = hash_u64((uint64_t)caller << 32 | callee), added = arcs->list.count;
	hash_index_each(row, &collector->index, hash)
		if (arcs->list.items[row].caller == caller &&
		    arcs->list.items[row].callee == callee)
			return row;
	bool stored = vec_push(&arcs->list, (struct arc){caller, callee}) &&
		      vec_push(&collector->arc_uses, 0) &&
		      hash_index_add(&collector->index, hash, added);
	return stored ? added : NO_INDEX;
}

static struct error *collect(struct arcs *arcs, const struct call_tree *tree)
{
	SCOPED(collector_fini) struct collector collector = {arcs};
	if (!vec_resize(&collector.group_uses, tree->groups.list.count))
		return error_no_memory();
	for (struct call_walk walk = {tree}; call_walk_next(&walk);) {
		const struct call_node *node = &tree->nodes.items[walk.node];
		if (walk.leaving) {
			collector.arc_uses.items[collector.path.items[--collector.path.count]]--;
			collector.group_uses.items[node->group]--;
			continue;
		}
		uint32_t row =
			intern_arc(&collector, tree->nodes.items[node->parent].group, node->group);
		if (row == NO_INDEX || !vec_push(&collector.path, row))
			return error_no_memory();
		struct arc *arc = &arcs->list.items[row];
		arc->flags |= tree->flags.items[walk.node];
		if (!collector.arc_uses.items[row]++)
			cost_add(&arc->total, tree->totals[walk.node]);
		if (!collector.group_uses.items[node->group]++)
			cost_add(&arc->entering, tree->totals[walk.node]);
	}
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
	arcs->by_caller = calloc(arcs->list.count + 1ULL, sizeof(uint32_t));
	arcs->first_in = calloc(groups + 1ULL, sizeof(uint32_t));
	arcs->first_out = calloc(groups + 1ULL, sizeof(uint32_t));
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
