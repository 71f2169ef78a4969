/* One thread's regions. A node is a path of names, so it has at most one open visit, even in a
 * recursion. Errors have the code ERROR_USAGE for a call out of order. */
#pragma once

#include <pthread.h>

#include "base/containers/hash_index.h"
#include "events/counters.h"

struct region_node {
	const char *name;
	uint32_t parent; // or NO_INDEX
	uint32_t depth;
	uint64_t entries, wall_ns; // of the visits that have ended
	uint64_t began_at;
	struct reading *sums, *at_begin; // by event
};

struct region_tree {
	pthread_mutex_t lock; // its thread holds it to change the tree, and others to read it
	uint32_t tid;
	char thread_name[16];
	const struct event_list *events;
	struct counters *counters;     // NULL once the thread has ended
	const char **unavailable;      // by event
	VEC(struct region_node) nodes; // a parent comes before its children
	uint32_t open;		       // the innermost open node, or NO_INDEX
	uint32_t skipped;	       // open regions inside that one which are not being counted
	bool has_skipped;

	// Private.
	struct hash_index index;
	struct arena arena;
};

/* For the calling thread. The events must outlive it. */
MUST_USE struct error *region_tree_new(const struct event_list *events, struct region_tree **out);
void region_tree_free(struct region_tree *tree);

/* These are for the tree's own thread. */
MUST_USE struct error *region_tree_begin(struct region_tree *tree, const char *name);
MUST_USE struct error *region_tree_check_end(const struct region_tree *tree, const char *name);
void region_tree_end(struct region_tree *tree);

/* Ends what is open, and closes the counters. */
void region_tree_retire(struct region_tree *tree);

/* As sonde_region_read. */
MUST_USE struct error *region_tree_sum(const struct region_tree *tree, const char *name,
				       const char *event, double *out);
