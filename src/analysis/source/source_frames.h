/* Frames that a view makes from recorded ones. Each is added to the profile once. */
#pragma once

#include "base/containers/id_map.h"
#include "profile/profile.h"
#include "runtimes/openmp/names.h"

/* Set `profile`, and zero the rest. */
struct source_frames {
	struct profile *profile;
	struct id_map made; // by what was done to which frame
};

void source_frames_fini(struct source_frames *frames);

/* Leaves out the links of inline chains that the source does not have: the wrapper that Clang puts
 * round a region's body, and whatever was inlined at the start of a function that stands for its
 * tail calls. */
struct error *source_frames_tidy(struct profile *profile);

/* These replace *frame. */
struct error *source_frame_as_inferred(struct source_frames *frames, uint32_t *frame);
struct error *source_frame_as_label(struct source_frames *frames, enum openmp_role role,
				    uint32_t *frame);
struct error *source_frame_in_region(struct source_frames *frames, uint32_t region,
				     uint32_t *frame);
/* Without the innermost function of its chain: NO_INDEX if that is the only one. */
struct error *source_frame_outside_inline(struct source_frames *frames, uint32_t *frame);
