/* How far the paths from two nodes of a call tree up to its root read alike, in logarithmic time.
 */
#pragma once

#include "analysis/calls/call_tree.h"

struct upward_path {
	uint64_t hash;	// of all its calls, as a polynomial
	uint64_t power; // of the hash's base, to its length
	uint32_t length;
	uint32_t far_caller; // at the distances of a skew-binary list
};

/* Gives one for each node, for the caller to free; NULL without memory. */
struct upward_path *upward_paths_new(const struct call_tree *tree);

/* The node so many calls above. */
uint32_t upward_paths_climb(const struct upward_path *paths, const struct call_tree *tree,
			    uint32_t node, uint32_t calls);

/* For how many calls both have callers of the same group, with the same flags. */
uint32_t upward_paths_shared(const struct upward_path *paths, const struct call_tree *tree,
			     uint32_t a, uint32_t b);
