/* The loops of a view, with their cost and the kind of work that they do.
 *
 * A loop is one loop of the source, however many copies of it the compiler made, and wherever its
 * function was inlined. Load with `wants_loops` to have them in older profiles too.
 *
 * Whether code was optimised is a flag of its function: see frame_is_unoptimised(). */
#pragma once

#include "analysis/calls/groups.h"
#include "analysis/view.h"
#include "process/loops/code_facts.h"

struct loop {
	uint32_t function; // the one that it was written in, as a group of those given
	uint32_t location; // one of the profile's rows for it, which has a row of that function
	const char *file;  // NULL without lines
	uint32_t line, end_line;       // of its first and last code; 0 without lines
	uint64_t address, end_address; // only without lines; the latter is past its end
	uint32_t parent;     // the loop around it in the same function, an earlier one; or NO_INDEX
	uint32_t depth;	     // 1 without a parent
	bool is_innermost;   // no copy of it holds a loop, not even an inlined one
	bool is_unoptimised; // most of its own samples, or else its calls, are in such code

	struct cost self;  // in its own code and what is inlined there, but not in inner loops
	struct cost total; // with inner loops and callees
	uint64_t scalar_weight, vector_weight; // parts of self; the first is floating point
	uint64_t array_weight;		       // the part of scalar_weight that may be on arrays
	uint32_t vector_bits;		       // of the widest vector that was sampled, or 0
};

struct loops {
	VEC(struct loop) list; // by function and line; filters can leave some without cost
	/* By frame: its innermost loop, or NO_INDEX. A total is self cost of the loop of its
	 * stack's last frame, whose `work` says of which kind. */
	uint32_t *of_frame;
	uint32_t *of_location;	 // the loop that each is a row of, or NO_INDEX
	uint64_t outside_weight; // self weight of code that is in no loop of its own function
	uint64_t unread_weight;	 // and of machine code in files, whose loops are not known
};

/* `functions` groups the view's profile by function. `loops` must be zeroed. */
MUST_USE struct error *loops_init(struct loops *loops, const struct view *view,
				  const struct groups *functions);
void loops_fini(struct loops *loops);

/* The loops whose total a frame counts in, innermost first. Returns their number. */
uint32_t loops_around(const struct loops *loops, const struct profile *profile, uint32_t frame,
		      uint32_t out[DEEPEST_NEST]);

static inline bool frame_is_scalar(const struct profile_frame *frame)
{
	return frame->work == PROFILE_WORK_SCALAR || frame->work == PROFILE_WORK_SCALAR_ON_DATA;
}

static inline double loop_scalar_share(const struct loop *loop)
{
	return share_of(loop->scalar_weight, loop->self.weight);
}

static inline double loop_vector_share(const struct loop *loop)
{
	return share_of(loop->vector_weight, loop->self.weight);
}

/* Whether a frame's code is known to have been built without optimisation. */
bool frame_is_unoptimised(const struct profile *profile, const struct profile_frame *frame);
