/* Call paths by their names, so that those of several runs meet. A path leaves out start-up code,
 * and ends at the function through which MPI or OpenMP was entered. Of the C and C++ libraries it
 * has only the function that was called. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "base/containers/interner.h"

/* The strings are of the first run that had the path. */
struct call_path {
	uint32_t caller; // an earlier path, or NO_INDEX
	uint32_t name;	 // in `texts`
	const char *module, *file;
	uint32_t line;
};

/* Zeroed, it is empty. */
struct call_paths {
	VEC(struct call_path) list;
	struct interner texts;
	struct id_map index;
};

void call_paths_fini(struct call_paths *paths);

/* Gives the path whose self cost a node's is, for each node but the root, for the caller to free.
 * The tree must be by function. */
struct error *call_paths_add(struct call_paths *paths, const struct call_tree *tree,
			     const struct profile *profile, uint32_t **out);

/* Adds a path of one name, which is no function's. */
struct error *call_paths_add_label(struct call_paths *paths, const char *label, uint32_t *out);

static inline const char *call_path_name(const struct call_paths *paths, uint32_t path)
{
	return interner_text(&paths->texts, paths->list.items[path].name);
}
