#include "report/terminal/call_rows.h"

#include "base/containers/huge_pages.h"
#include "base/containers/sort.h"

enum { OPEN_FROM_ONE_IN = 20, MOST_SMALL_MATCHES = 1000 };

static struct call_row row_of(const struct report_context *report, const struct flat_row *row)
{
	const struct group *group = flat_group(&report->flat, row->group);
	uint64_t detail = group_by_is_code(report->options->by) ? group->line : group->row;
	return (struct call_row){
		.key = hash_pair(model_key_of(report, row->group),
				 report->options->by == GROUP_BY_COMMAND ? 0 : detail),
		.self = row->self.weight,
		.total = row->total.weight,
		.blocked = row->total.blocked,
		.group = row->group};
}

struct error *call_rows_flat(const struct report_context *report, enum row_order order,
			     call_rows *out)
{
	SCOPED(vec_fini)
	VEC(struct {
		uint64_t key;
		const struct flat_row *row;
	}) sorted = {0};
	if (!vec_reserve(&sorted, report->flat.rows.count) ||
	    !vec_reserve(out, report->flat.rows.count))
		return error_no_memory();
	// They come by self, and groups are numbered by name.
	vec_each(row, &report->flat.rows) {
		if (report_hides_caller(report, row))
			continue;
		sorted.items[sorted.count].key = order == ORDER_BY_SELF	   ? 0
						 : order == ORDER_BY_TOTAL ? ~row->total.weight
									   : row->group;
		sorted.items[sorted.count++].row = row;
	}
	if (!sort_by_key(sorted.items, sorted.count, sizeof(*sorted.items)))
		return error_no_memory();
	vec_each(entry, &sorted)
		out->items[out->count++] = row_of(report, entry->row);
	return NULL;
}

static bool add_arc(const struct report_context *report, const struct arc *arc, enum row_kind kind,
		    call_rows *out)
{
	uint32_t other = kind == ROW_CALLER ? arc->caller : arc->callee;
	return other == NO_INDEX ||
	       vec_push(out, (struct call_row){.key = hash_pair(model_key_of(report, other), kind),
					       .total = arc->entering.weight,
					       .blocked = arc->entering.blocked,
					       .group = other,
					       .kind = kind,
					       .flags = arc->flags});
}

struct error *call_rows_around(const struct report_context *report, const struct arcs *arcs,
			       const struct flat_row *function, call_rows *out)
{
	uint32_t group = function->group;
	bool is_added = true;
	// The largest on either side stand next to the function.
	for (uint32_t at = arcs->first_in[group + 1]; at-- > arcs->first_in[group];)
		is_added = is_added && add_arc(report, &arcs->list.items[at], ROW_CALLER, out);
	is_added = is_added && vec_push(out, row_of(report, function));
	for (uint32_t at = arcs->first_out[group]; at < arcs->first_out[group + 1]; at++)
		is_added = is_added &&
			   add_arc(report, &arcs->list.items[arcs->by_caller[at]], ROW_CALLEE, out);
	return is_added ? NULL : error_no_memory();
}

/* A row of a tree whose children are still to come. */
struct open_row {
	uint64_t key;
	uint32_t first, left; // its children, of which the last comes next
};

typedef VEC(struct open_row) open_rows;

static bool is_open(const struct id_map *opened, uint64_t key, bool by_default)
{
	uint32_t chosen = id_map_get(opened, key);
	return chosen == NO_INDEX ? by_default : chosen;
}

/* By node, for the caller to free. Where matches are very many, only the larger ones count. */
static bool *find_ways_to_matches(const struct model *model)
{
	const struct call_tree *tree = &model_report(model)->flat.tree;
	bool *leads = huge_pages_calloc(tree->nodes.count, sizeof(bool));
	uint64_t least = call_tree_total(tree, CALL_TREE_ROOT).weight / MOST_SMALL_MATCHES;
	for (uint32_t node = tree->nodes.count, found = 0; leads && --node;) {
		const struct call_node *own = &tree->nodes.items[node];
		if (leads[node] ||
		    (model->matches[own->group] &&
		     (call_tree_total(tree, node).weight >= least || found++ < MOST_SMALL_MATCHES)))
			leads[own->parent] = true;
	}
	return leads;
}

struct error *call_rows_top_down(const struct model *model, const struct id_map *opened,
				 call_rows *out)
{
	const struct report_context *report = model_report(model);
	const struct call_tree *tree = &report->flat.tree;
	AUTO(free) bool *leads_to_match = model->matches ? find_ways_to_matches(model) : NULL;
	SCOPED(vec_fini) callee_list pending = {0};
	SCOPED(vec_fini) open_rows path = {0};
	TRY(model_add_callees(model, CALL_TREE_ROOT, &pending));
	if ((model->matches && !leads_to_match) || !vec_push(&path, (struct open_row){0}))
		return error_no_memory();
	while (pending.count) {
		while (pending.count == vec_last(&path)->first)
			path.count--;
		struct callee call = pending.items[--pending.count];
		struct call_row row = {
			.key = hash_pair(vec_last(&path)->key, model_key_of(report, call.group)),
			.self = call_tree_self(tree, call.node).weight,
			.total = call.weight,
			.blocked = call_tree_total(tree, call.node).blocked,
			.group = call.group,
			.depth = path.count - 1,
			.flags = tree->flags.items[call.node]};
		bool opens = call.weight >= report->flat.whole.weight / OPEN_FROM_ONE_IN ||
			     (leads_to_match && leads_to_match[call.node]);
		if (tree->nodes.items[call.node].first_child != NO_INDEX)
			row.kind = is_open(opened, row.key, opens) ? ROW_OPEN : ROW_CLOSED;
		if (!vec_push(out, row) ||
		    (row.kind == ROW_OPEN &&
		     !vec_push(&path, (struct open_row){.key = row.key, .first = pending.count})))
			return error_no_memory();
		if (row.kind == ROW_OPEN)
			TRY(model_add_callees(model, call.node, &pending));
	}
	return NULL;
}

void inverted_tree_fini(struct inverted_tree *tree)
{
	bottom_up_fini(&tree->walk);
	vec_fini(&tree->callers);
	*tree = (struct inverted_tree){0};
}

static struct error *find_callers(struct inverted_tree *tree, uint32_t branch,
				  struct branch_callers *out)
{
	if (!vec_resize(&tree->callers, tree->walk.branches.count))
		return error_no_memory();
	struct branch_callers *known = &tree->callers.items[branch];
	if (!known->first) {
		uint32_t first = tree->walk.branches.count;
		TRY(bottom_up_climb(&tree->walk, tree->walk.branches.items[branch]));
		*known = (struct branch_callers){first, tree->walk.branches.count};
	}
	*out = *known;
	return NULL;
}

struct error *call_rows_inverted(const struct model *model, struct inverted_tree *tree,
				 const struct id_map *opened, call_rows *out)
{
	const struct report_context *report = model_report(model);
	if (!tree->walk.tree) {
		TRY(bottom_up_init(&tree->walk, &report->flat.tree, 0));
		tree->top_count = tree->walk.branches.count;
	}
	SCOPED(vec_fini) open_rows path = {0};
	if (!vec_push(&path, (struct open_row){.left = tree->top_count}))
		return error_no_memory();
	while (path.count) {
		struct open_row *parent = vec_last(&path);
		if (!parent->left) {
			path.count--;
			continue;
		}
		uint32_t branch = parent->first + --parent->left;
		struct outline_row found = tree->walk.branches.items[branch].row;
		if (found.depth && report_hides_startup(report, found.group, found.self))
			continue;
		struct call_row row = {
			.key = hash_pair(parent->key, model_key_of(report, found.group)),
			.total = found.total.weight,
			.blocked = found.total.blocked,
			.group = found.group,
			.depth = found.depth,
			.kind = ROW_CLOSED,
			.flags = found.flags};
		// An only caller, once its callee has been opened, needs no further key.
		bool is_alone = found.depth && found.total.weight == vec_last(out)->total &&
				vec_last(out)->depth + 1 == found.depth;
		if (is_open(opened, row.key, is_alone)) {
			struct branch_callers callers;
			TRY(find_callers(tree, branch, &callers));
			row.kind = callers.end > callers.first ? ROW_OPEN : ROW_PLAIN;
			if (!vec_push(&path, (struct open_row){row.key, callers.first,
							       callers.end - callers.first}))
				return error_no_memory();
		}
		if (!vec_push(out, row))
			return error_no_memory();
	}
	return NULL;
}
