#include "report/html/forest.h"

#include "analysis/calls/call_tree.h"
#include "base/text/text.h"

enum { FLAG_SETS = 2 * CALL_INFERRED };

/* What it takes to add one run. */
struct run_adder {
	struct html_forest *forest;
	const struct profile *profile;
	struct call_tree lines;
	struct groups functions;
	uint32_t *function_group; // by line group
	uint32_t *function_of;	  // by function group
	uint32_t *site_of;	  // by line group and flags
	uint32_t *leaf_of_node;
};

static void run_adder_fini(struct run_adder *adder)
{
	call_tree_fini(&adder->lines);
	groups_fini(&adder->functions);
	free(adder->function_group);
	free(adder->function_of);
	free(adder->site_of);
	free(adder->leaf_of_node);
}

void html_forest_fini(struct html_forest *forest)
{
	interner_fini(&forest->names);
	interner_fini(&forest->modules);
	interner_fini(&forest->files);
	vec_fini(&forest->functions);
	vec_fini(&forest->sites);
	vec_fini(&forest->nodes);
	vec_each(tree, &forest->trees)
		free(tree->leaf_of_stack);
	vec_fini(&forest->trees);
}

/* An array of NO_INDEX. */
static uint32_t *new_indices(size_t count)
{
	uint32_t *indices = reallocarray(NULL, count + 1, sizeof(*indices));
	return indices ? memset(indices, 0xff, (count + 1) * sizeof(*indices)) : NULL;
}

static uint32_t intern(struct interner *interner, const char *text)
{
	return interner_add(interner, text ?: "", strlen(text ?: ""));
}

static enum html_kind kind_of(const struct group *group)
{
	if (group->kind == GROUP_STATE)
		return group_is_wait(group) ? HTML_BLOCKED : HTML_SYSTEM;
	return group->kind == GROUP_GAP ? HTML_GAP : HTML_REAL;
}

/* In a comparison, the last run that has a function describes it. */
static struct error *add_function(struct html_forest *forest, const struct group *group,
				  uint32_t *out)
{
	struct html_function function = {
		.name = intern(&forest->names, group->name),
		.module =
			intern(&forest->modules, group->kind == GROUP_REAL ? group->module : NULL),
		.file = intern(&forest->files, group->file),
		.line = group->line,
		.kind = kind_of(group),
	};
	*out = forest->is_comparison ? function.name : forest->functions.count;
	if (function.name == NO_INDEX || function.module == NO_INDEX || function.file == NO_INDEX ||
	    !vec_resize(&forest->functions, MAX(*out + 1, forest->functions.count)))
		return error_no_memory();
	function.marks = forest->functions.items[*out].marks;
	forest->functions.items[*out] = function;
	return NULL;
}

static uint32_t marks_of(const struct run_adder *adder, uint32_t line_group)
{
	uint32_t row = adder->lines.groups.list.items[line_group].row;
	bool has_unnamed = adder->lines.has_unnamed && adder->lines.has_unnamed[line_group];
	bool is_folded = row != NO_INDEX &&
			 adder->profile->functions.items[row].flags & PROFILE_FUNCTION_FOLDED;
	return (has_unnamed ? HTML_HAS_UNNAMED : 0) | (is_folded ? HTML_FOLDED : 0);
}

static struct error *add_site(struct run_adder *adder, uint32_t line_group, uint32_t flags)
{
	struct html_forest *forest = adder->forest;
	uint32_t group = adder->function_group[line_group];
	uint32_t *function = &adder->function_of[group];
	if (*function == NO_INDEX)
		TRY(add_function(forest, &adder->functions.list.items[group], function));
	forest->functions.items[*function].marks |= marks_of(adder, line_group);
	const struct group *line = &adder->lines.groups.list.items[line_group];
	struct html_site site = {.function = *function,
				 .file = intern(&forest->files, line->file),
				 .line = line->line,
				 .flags = flags,
				 .run = forest->trees.count - 1,
				 .row = line->row};
	return site.file != NO_INDEX && vec_push(&forest->sites, site) ? NULL : error_no_memory();
}

static struct error *add_nodes(struct run_adder *adder)
{
	struct html_forest *forest = adder->forest;
	const struct call_tree *lines = &adder->lines;
	for (struct call_walk walk = {.tree = lines}; call_walk_next(&walk);) {
		if (walk.leaving)
			continue;
		uint32_t group = lines->nodes.items[walk.node].group;
		uint32_t flags = lines->flags.items[walk.node];
		uint32_t *site = &adder->site_of[(size_t)group * FLAG_SETS + flags];
		if (*site == NO_INDEX) {
			*site = forest->sites.count;
			TRY(add_site(adder, group, flags));
		}
		forest->sites.items[*site].weight += call_tree_total(lines, walk.node).weight;
		bool is_leaf = adder->leaf_of_node[walk.node] != NO_INDEX;
		if (is_leaf)
			adder->leaf_of_node[walk.node] = forest->leaves++;
		if (!vec_push(&forest->nodes, (struct html_node){*site, walk.depth - 1, is_leaf}))
			return error_no_memory();
	}
	return NULL;
}

static void match_groups(struct run_adder *adder)
{
	const struct groups *lines = &adder->lines.groups, *functions = &adder->functions;
	for (uint32_t location = 0; location < adder->profile->locations.count; location++)
		adder->function_group[lines->of[location]] = functions->of[location];
	vec_each(gap, &lines->gaps.entries)
		adder->function_group[gap->value] = id_map_get(&functions->gaps, gap->key);
}

struct error *html_forest_add(struct html_forest *forest, const struct view *view)
{
	const struct profile *profile = view->profile;
	SCOPED(run_adder_fini) struct run_adder adder = {.forest = forest, .profile = profile};
	TRY(call_tree_init(&adder.lines, view, GROUP_BY_LINE));
	TRY(groups_init(&adder.functions, profile, GROUP_BY_FUNCTION));
	if (!vec_push(&forest->trees, (struct html_tree){0}))
		return error_no_memory();
	struct html_tree *tree = vec_last(&forest->trees);
	tree->leaf_of_stack = new_indices(profile->stacks.count);
	adder.function_of = new_indices(adder.functions.list.count);
	adder.function_group = new_indices(adder.lines.groups.list.count);
	adder.site_of = new_indices((size_t)adder.lines.groups.list.count * FLAG_SETS);
	adder.leaf_of_node = new_indices(adder.lines.nodes.count);
	if (!tree->leaf_of_stack || !adder.function_of || !adder.function_group || !adder.site_of ||
	    !adder.leaf_of_node || intern(&forest->modules, "") == NO_INDEX ||
	    intern(&forest->files, "") == NO_INDEX)
		return error_no_memory();

	match_groups(&adder);
	const uint32_t *node_of = adder.lines.node_of_stack;
	vec_each(total, &profile->totals)
		adder.leaf_of_node[node_of[total->activity.stack]] = 0;
	uint32_t earlier_leaves = forest->leaves;
	TRY(add_nodes(&adder));
	tree->leaves = forest->leaves - earlier_leaves;
	vec_each(total, &profile->totals)
		tree->leaf_of_stack[total->activity.stack] =
			adder.leaf_of_node[node_of[total->activity.stack]];
	return NULL;
}
