/* The regions of a process, as a profile: a count for each thread, path and event. */
#pragma once

#include "lib/region_tree.h"

struct region_results {
	struct event_list events;
	struct error *why_default_events; // what was wrong with those of the environment
	VEC(struct region_tree *) trees;
};

/* `wanted` is a file, a folder, or NULL for an unused name. */
MUST_USE struct error *region_file_write(const struct region_results *results, const char *wanted);
