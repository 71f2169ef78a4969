#include "analysis/calls/startup.h"

#include "analysis/source/frame_kinds.h"
#include "base/containers/huge_pages.h"
#include "base/text/text.h"
#include "runtimes/openmp/names.h"
#include "runtimes/python/names.h"

enum { PASSES_ALL_BUT_ONE_IN = 50 };

static bool is_import_machinery(const struct group *group)
{
	return group->module &&
	       text_starts_with_any(group->module,
				    ANY_OF("<frozen importlib", "<frozen runpy", "<frozen site"));
}

/* By name too, since a runtime is often linked into the program. C reserves names for it. */
static bool is_runtime(const struct group *group)
{
	const char *name = group->name, *file = group->file ?: "";
	return module_is_system(group->module) || openmp_is_runtime(group->module) ||
	       (strstr(group->module, "python") && python_owns(group->module, name, file)) ||
	       text_equal(group->module, "threading.py") || text_starts_with(file, "/rustc/") ||
	       text_equal(name, "clone") || text_equal(name, "clone3") ||
	       text_starts_with_any(
		       name, ANY_OF("_start", "__libc_", "__clone", "start_thread",
				    "std::", "core::ops::", "<alloc::boxed::", "runtime.goexit",
				    "runtime.main", "runtime.mstart", "runtime.rt0_"));
}

/* The callee that has nearly all of a node's time, or NULL. */
static const struct group *only_callee(const struct call_tree *tree, uint32_t node)
{
	uint64_t total = call_tree_total(tree, node).weight;
	for (uint32_t child = tree->nodes.items[node].first_child; child != NO_INDEX;
	     child = tree->nodes.items[child].next_sibling)
		if (call_tree_total(tree, child).weight >= total - total / PASSES_ALL_BUT_ONE_IN)
			return call_tree_group(tree, child);
	return NULL;
}

/* For a node whose callers are all start-up code. */
static bool is_still_starting(const struct call_tree *tree, const struct profile *profile,
			      uint32_t node)
{
	const struct group *group = call_tree_group(tree, node);
	if (group->kind != GROUP_REAL)
		return false;
	if (is_runtime(group))
		return true;
	const struct group *callee = only_callee(tree, node);
	if (text_equal(group->name, "main")) // Rust's compiler writes one of its own
		return callee && text_starts_with(callee->name, "std::rt::");
	bool is_stripped_entry =
		tree->nodes.items[node].parent == CALL_TREE_ROOT &&
		profile->functions.items[group->row].flags & PROFILE_FUNCTION_UNNAMED;
	return is_stripped_entry || (callee && module_is_library(group->module));
}

struct error *startup_find(const struct call_tree *tree, const struct profile *profile, bool **out)
{
	uint32_t count = tree->groups.list.count;
	AUTO(free) bool *is_starting = huge_pages_calloc(tree->nodes.count, sizeof(bool));
	bool *of_group = *out = malloc(count + 1ULL);
	if (!is_starting || !of_group)
		return error_no_memory();
	memset(of_group, true, count);
	is_starting[CALL_TREE_ROOT] = true;
	for (uint32_t node = CALL_TREE_ROOT + 1; node < tree->nodes.count; node++) {
		const struct call_node *own = &tree->nodes.items[node];
		prefetch(&is_starting[tree->nodes
					      .items[MIN(node + 8 * FETCH_AHEAD,
							 tree->nodes.count - 1)]
					      .parent]);
		is_starting[node] =
			is_starting[own->parent] && is_still_starting(tree, profile, node);
		of_group[own->group] &= is_starting[node];
	}
	for (uint32_t group = 0; group < count; group++)
		of_group[group] |= is_import_machinery(&tree->groups.list.items[group]);
	return NULL;
}
