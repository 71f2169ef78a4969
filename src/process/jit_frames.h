/* A profile's frames in the generated code of one process.
 *
 * A runtime may write a record minutes after the code ran. So a sample is stored
 * under a frame that stands for an address during a stretch of time, and frames
 * are named later, from the code that held the address then. */
#pragma once

#include "base/stack_kinds.h"
#include "process/jit_code.h"
#include "profile/writer.h"

/* One frame of the profile, and when it was sampled. */
struct jit_frame_use {
	uint64_t first_time, last_time;
	uint32_t frame, epoch;
	uint32_t piece;			  // as far as the dump told at the time
	uint32_t first_named, last_named; // the pieces that its present name comes from
};

/* Zeroed, it is empty. */
struct jit_frames {
	VEC(struct jit_frame_use) uses;
	struct id_map latest_sightings; // by address and origin
	uint32_t settled;		// sightings that the dump has passed in time
	uint32_t named, pieces_at_naming;
};

void jit_frames_fini(struct jit_frames *frames);

/* Stands in for profile_intern_frame() in the process's anonymous memory. */
MUST_USE struct error *jit_frames_intern(struct jit_frames *frames, const struct jit_code *jit,
					 struct profile *profile, uint32_t module,
					 uint64_t runtime_addr, enum frame_origin origin,
					 uint32_t *out);

/* Gives the frames so far their names and lines, or better ones, and marks them for `writer` unless
 * that is NULL. Frames of which the dump knows nothing are left alone. Only the last call looks at
 * old frames again, for a dump that is not in the order of time. */
MUST_USE struct error *jit_frames_name(struct jit_frames *frames, const struct jit_code *jit,
				       struct profile *profile, struct profile_writer *writer,
				       bool is_last);
