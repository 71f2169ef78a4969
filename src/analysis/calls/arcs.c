#include "analysis/calls/arcs.h"

#include "base/containers/huge_pages.h"
#include "base/containers/sort.h"

/* The arcs of a large profile outgrow the cache. So calls wait until there are this many, and then
 * wait for memory together. */
enum { BATCH = 64 };

/* A function's outermost call on the walk's path. */
struct entry {
	uint64_t self; // the function's, so far, in its recursion inside that call
	uint32_t node; // CALL_TREE_ROOT if there is none
	uint32_t caller;
};

struct collector {
	const struct call_tree *tree;
	VEC(struct arc) arcs; // `total` counts only recursive calls, until they are sorted
	struct hash_index index;
	VEC(uint32_t) on_path; // by arc: how many of its recursive calls the walk is inside
	struct entry *entries; // by group
	struct entry batch[BATCH];
	size_t batch_count;
};

static void collector_fini(struct collector *collector)
{
	vec_fini(&collector->arcs);
	hash_index_fini(&collector->index);
	vec_fini(&collector->on_path);
	free(collector->entries);
}

static uint32_t hash_ends(uint32_t caller, uint32_t callee)
{
	return hash_u64((uint64_t)caller << 32 | callee);
}

/* NULL without memory. */
static inline struct arc *intern_arc(struct collector *collector, uint32_t caller, uint32_t callee)
{
	hash_index_each(row, &collector->index, hash_ends(caller, callee)) {
		struct arc *arc = &collector->arcs.items[row];
		if (arc->caller == caller && arc->callee == callee)
			return arc;
	}
	bool stored = hash_index_add(&collector->index, hash_ends(caller, callee),
				     collector->arcs.count) &&
		      huge_pages_reserve(&collector->arcs, 1) &&
		      vec_push(&collector->arcs, (struct arc){.caller = caller, .callee = callee});
	return stored ? vec_last(&collector->arcs) : NULL;
}

static bool add_batch(struct collector *collector)
{
	const struct call_tree *tree = collector->tree;
	const struct hash_index *index = &collector->index;
	const struct entry *calls = collector->batch, *end = calls + collector->batch_count;
	collector->batch_count = 0;
	for (const struct entry *call = calls; call < end; call++) {
		uint32_t hash = hash_ends(call->caller, tree->nodes.items[call->node].group);
		uint32_t row = index->slots[hash & index->mask].row;
		const struct arc *likely = &collector->arcs.items[row == NO_INDEX ? 0 : row];
		prefetch(&likely->caller);
		prefetch(&likely->entering.blocked);
	}
	for (const struct entry *call = calls; call < end; call++) {
		struct arc *arc =
			intern_arc(collector, call->caller, tree->nodes.items[call->node].group);
		if (!arc)
			return false;
		arc->flags |= tree->flags.items[call->node];
		arc->entering_self += call->self + call_tree_self(tree, call->node).weight;
		cost_add(&arc->entering, call_tree_total(tree, call->node));
	}
	return true;
}

/* On entering or leaving a call of a function that is on the path already. */
static bool pass_recursive_call(struct collector *collector, uint32_t at, bool leaving)
{
	const struct call_tree *tree = collector->tree;
	uint32_t callee = tree->nodes.items[at].group;
	uint32_t caller = tree->nodes.items[tree->nodes.items[at].parent].group;
	struct arc *arc = intern_arc(collector, caller, callee);
	if (!arc || !vec_resize(&collector->on_path, collector->arcs.count))
		return false;
	uint32_t *on_path = &collector->on_path.items[arc - collector->arcs.items];
	arc->flags |= tree->flags.items[at];
	if (leaving)
		--*on_path;
	else if (!(*on_path)++ && collector->entries[callee].caller != caller)
		cost_add(&arc->total, call_tree_total(tree, at));
	return true;
}

/* False without memory. */
static bool collect(struct collector *collector)
{
	const struct call_tree *tree = collector->tree;
	const struct call_node *nodes = tree->nodes.items;
	for (struct call_walk walk = {.tree = tree}; call_walk_next(&walk);) {
		uint32_t at = walk.node;
		struct entry *entry = &collector->entries[nodes[at].group];
		if (!walk.leaving && entry->node == CALL_TREE_ROOT) {
			*entry = (struct entry){0, at, nodes[nodes[at].parent].group};
			continue;
		}
		if (entry->node != at) {
			entry->self += walk.leaving ? call_tree_self(tree, at).weight : 0;
			if (!pass_recursive_call(collector, at, walk.leaving))
				return false;
			continue;
		}
		const struct hash_index *index = &collector->index;
		prefetch(&index->slots[hash_ends(entry->caller, nodes[at].group) & index->mask]);
		collector->batch[collector->batch_count++] = *entry;
		entry->node = CALL_TREE_ROOT;
		if (collector->batch_count == BATCH && !add_batch(collector))
			return false;
	}
	return add_batch(collector);
}

struct keyed_arc {
	uint64_t key;
	const struct arc *arc;
};

/* The largest first, and equals by their ends. Each sort keeps the order of the one before. */
static bool sort_by_size(struct keyed_arc *order, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		order[i].key = (uint64_t)order[i].arc->callee << 32 | order[i].arc->caller;
	bool sorted = sort_by_key(order, count, sizeof(*order));
	for (uint32_t i = 0; i < count; i++)
		order[i].key = ~order[i].arc->total.weight;
	sorted = sorted && sort_by_key(order, count, sizeof(*order));
	for (uint32_t i = 0; i < count; i++)
		order[i].key = ~order[i].arc->entering.weight;
	return sorted && sort_by_key(order, count, sizeof(*order));
}

/* Lists the arcs by callee and by caller, in the given order. */
static bool index_by_function(struct arcs *arcs, const struct keyed_arc *order, uint32_t count,
			      uint32_t groups)
{
	arcs->by_caller = huge_pages_calloc(count, sizeof(uint32_t));
	// Counted two places up, the starts end in their own once they have served as cursors.
	uint32_t *in = arcs->first_in = calloc(groups + 2ULL, sizeof(uint32_t));
	uint32_t *out = arcs->first_out = calloc(groups + 2ULL, sizeof(uint32_t));
	if (!arcs->by_caller || !in || !out || !huge_pages_reserve(&arcs->list, count))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		in[order[i].arc->callee + 2]++;
		if (order[i].arc->caller != NO_INDEX)
			out[order[i].arc->caller + 2]++;
	}
	for (uint32_t group = 0; group < groups; group++) {
		in[group + 2] += in[group + 1];
		out[group + 2] += out[group + 1];
	}
	for (; arcs->list.count < count; arcs->list.count++) {
		const struct arc *arc = order[arcs->list.count].arc;
		uint32_t row = in[arc->callee + 1]++;
		arcs->list.items[row] = *arc;
		if (arc->caller != NO_INDEX)
			arcs->by_caller[out[arc->caller + 1]++] = row;
	}
	return true;
}

/* A flat_totaller: the arcs into a function add up to its total. */
static struct error *find_arcs(void *arcs, const struct call_tree *tree, struct flat_row *rows)
{
	uint32_t groups = tree->groups.list.count;
	SCOPED(collector_fini)
	struct collector collector = {.tree = tree,
				      .entries = huge_pages_calloc(groups, sizeof(struct entry))};
	if (!collector.entries || !hash_index_reserve(&collector.index, groups) ||
	    !vec_reserve(&collector.arcs, groups + 1ULL) || !collect(&collector))
		return error_no_memory();
	uint32_t count = collector.arcs.count;
	AUTO(free) struct keyed_arc *order = huge_pages_calloc(count, sizeof(*order));
	if (!order)
		return error_no_memory();
	for (uint32_t i = 0; i < count; i++) {
		struct arc *arc = &collector.arcs.items[i];
		cost_add(&arc->total, arc->entering);
		if (rows)
			cost_add(&rows[arc->callee].total, arc->entering);
		order[i].arc = arc;
	}
	return sort_by_size(order, count) && index_by_function(arcs, order, count, groups)
		       ? NULL
		       : error_no_memory();
}

struct error *arcs_init(struct arcs *arcs, struct flat *flat, const struct view *view,
			enum group_by by)
{
	*arcs = (struct arcs){0};
	return flat_init_by(flat, view, by, find_arcs, arcs);
}

struct error *arcs_init_from(struct arcs *arcs, const struct call_tree *tree)
{
	*arcs = (struct arcs){0};
	struct error *err = find_arcs(arcs, tree, NULL);
	if (err)
		arcs_fini(arcs);
	return err;
}

void arcs_fini(struct arcs *arcs)
{
	vec_fini(&arcs->list);
	free(TAKE(arcs->by_caller));
	free(TAKE(arcs->first_in));
	free(TAKE(arcs->first_out));
}
