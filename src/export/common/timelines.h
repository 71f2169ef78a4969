/* A view's samples, thread by thread, for the formats that want them so. A file has its threads
 * interleaved, so they are gathered in memory, at about eight bytes a sample. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "base/io/buffer.h"
#include "base/io/cursor.h"
#include "load/load.h"

struct timed_node {
	uint64_t time; // at which its weight ends, in nanoseconds since the run began
	uint64_t weight;
	uint32_t node; // of the call tree
};

struct timeline {
	struct buffer packed;
	struct timed_node last;
	uint64_t count, weight;
	bool is_out_of_order; // while it is being gathered
};

struct timelines {
	const struct view *view;
	struct call_tree tree;	      // by function
	VEC(struct timeline) threads; // by row
	uint64_t weight;	      // of them all
};

/* Where the profile has only totals, each thread's are laid end to end, and a notice says so. */
struct error *timelines_init(struct timelines *timelines, struct loaded *loaded);
void timelines_fini(struct timelines *timelines);

/* As in "worker (pid 12, tid 14, rank 3)". For the caller to free; NULL without memory. */
char *timelines_thread_title(const struct timelines *timelines, uint32_t thread);

enum { TIMELINE_BATCH = 32 };

/* Goes through a timeline in batches, so that what their nodes lead to can be fetched together:
 *
 *	for (struct timeline_walk walk = timeline_walk(timeline); timeline_next(&walk);) */
struct timeline_walk {
	struct cursor rest;
	struct timed_node samples[TIMELINE_BATCH];
	uint32_t count;
};

static inline struct timeline_walk timeline_walk(const struct timeline *timeline)
{
	return (struct timeline_walk){.rest = cursor_over(buffer_bytes(&timeline->packed))};
}

bool timeline_next(struct timeline_walk *walk);
