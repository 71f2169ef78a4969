#include "analysis/diff/call_paths.h"

#include "analysis/calls/startup.h"
#include "analysis/diff/diff.h"
#include "base/containers/huge_pages.h"
#include "base/text/text.h"
#include "runtimes/openmp/names.h"

enum role { ROLE_OWN, ROLE_LEFT_OUT, ROLE_SYSTEM, ROLE_MPI, ROLE_OPENMP };

void call_paths_fini(struct call_paths *paths)
{
	vec_fini(&paths->list);
	interner_fini(&paths->texts);
	id_map_fini(&paths->index);
}

static struct error *intern_path(struct call_paths *paths, uint32_t caller,
				 const struct group *group, uint32_t *out)
{
	struct call_path path = {
		.caller = caller,
		.name = interner_add(&paths->texts, group->name, strlen(group->name)),
		.line = group->line};
	uint64_t key = (uint64_t)caller << 32 | path.name;
	if (path.name == NO_INDEX)
		return error_no_memory();
	if ((*out = id_map_get(&paths->index, key)) != NO_INDEX)
		return NULL;
	*out = paths->list.count;
	return diff_keep_text(&paths->texts, group->module, &path.module) &&
			       diff_keep_text(&paths->texts, group->file, &path.file) &&
			       vec_push(&paths->list, path) && id_map_set(&paths->index, key, *out)
		       ? NULL
		       : error_no_memory();
}

struct error *call_paths_add_label(struct call_paths *paths, const char *label, uint32_t *out)
{
	return intern_path(paths, NO_INDEX, &(struct group){.name = label}, out);
}

static enum role role_of(const struct group *group, bool is_startup)
{
	if (group->kind != GROUP_REAL)
		return ROLE_OWN;
	if (text_starts_with_any(group->name, ANY_OF("MPI_", "PMPI_")))
		return ROLE_MPI;
	if (openmp_is_runtime(group->module))
		return openmp_role_of(group->name) ? ROLE_OPENMP : ROLE_LEFT_OUT;
	if (is_startup)
		return ROLE_LEFT_OUT;
	bool is_standard = text_starts_with_any(group->name, ANY_OF("std::", "__gthread_"));
	return is_standard || module_is_system(group->module) ? ROLE_SYSTEM : ROLE_OWN;
}

/* What a node hands down to its callees. */
struct descent {
	uint32_t path;
	enum role role;
};

struct error *call_paths_add(struct call_paths *paths, const struct call_tree *tree,
			     const struct profile *profile, uint32_t **out)
{
	AUTO(free) bool *is_startup = NULL;
	TRY(startup_find(tree, profile, &is_startup));
	AUTO(free) uint8_t *roles = malloc(tree->groups.list.count + 1ULL);
	AUTO(free)
	struct descent *descents = huge_pages_calloc(tree->nodes.count, sizeof(*descents));
	uint32_t *of_node = *out = huge_pages_calloc(tree->nodes.count, sizeof(*of_node));
	if (!roles || !descents || !of_node)
		return error_no_memory();
	for (uint32_t group = 0; group < tree->groups.list.count; group++)
		roles[group] = role_of(&tree->groups.list.items[group], is_startup[group]);
	descents[CALL_TREE_ROOT].path = NO_INDEX;
	for (uint32_t node = CALL_TREE_ROOT + 1; node < tree->nodes.count; node++) {
		struct descent caller = descents[node] = descents[tree->nodes.items[node].parent];
		enum role role = roles[tree->nodes.items[node].group];
		of_node[node] = caller.path;
		if (caller.role == ROLE_MPI || caller.role == ROLE_OPENMP ||
		    (caller.role == ROLE_SYSTEM && role == ROLE_SYSTEM))
			continue;
		struct group group = *call_tree_group(tree, node);
		if (role == ROLE_OPENMP) // so that it reads the same with symbols and without
			group = (struct group){
				.name = openmp_role_labels[caller.path == NO_INDEX
								   ? OPENMP_IDLE
								   : openmp_role_of(group.name)],
				.module = group.module};
		TRY(intern_path(paths, caller.path, &group, &of_node[node]));
		if (role != ROLE_LEFT_OUT)
			descents[node] = (struct descent){of_node[node], role};
	}
	return NULL;
}
