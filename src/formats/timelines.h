/* A view's samples, thread by thread, for the formats that want them so. A file has its threads
 * interleaved, so they are gathered in memory, at about eight bytes a sample. */
#pragma once

#include "analysis/call_tree.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "formats/load.h"

struct timed_node {
	uint64_t time; // at which its weight ends, in nanoseconds since the run began
	uint64_t weight;
	uint32_t node; // of the call tree
};

struct timeline {
	struct buffer packed; // empty for a thread without samples
	struct timed_node last;
	uint64_t weight;
};

struct timelines {
	const struct view *view;
	struct call_tree tree;	      // by function
	VEC(struct timeline) threads; // by row
};

/* Where the profile has only totals, each thread's are laid end to end, and a notice says so. */
struct error *timelines_init(struct timelines *timelines, struct loaded *loaded);
void timelines_fini(struct timelines *timelines);

/* As in "worker (pid 12, tid 14, rank 3)". For the caller to free; NULL without memory. */
char *timelines_thread_title(const struct timelines *timelines, uint32_t thread);

struct timeline_walk {
	struct cursor rest;
	struct timed_node sample;
};

static inline struct timeline_walk timeline_walk(const struct timeline *timeline)
{
	return (struct timeline_walk){cursor_over(buffer_bytes(&timeline->packed))};
}

static inline bool timeline_next(struct timeline_walk *walk)
{
	if (!cursor_left(&walk->rest))
		return false;
	walk->sample.time += cursor_sleb(&walk->rest);
	walk->sample.weight += cursor_sleb(&walk->rest);
	walk->sample.node = cursor_uleb(&walk->rest);
	return true;
}
