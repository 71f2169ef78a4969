/* Between the answers of providers and the rows of a profile, in both directions. */
#pragma once

#include "base/containers/id_map.h"
#include "profile/profile.h"
#include "symbols/choice.h"
#include "symbols/names/name_cache.h"

/* How the frames of a profile are looked up. */
enum { PROFILE_LOOKUP = LOOKUP_DETAILS | LOOKUP_ALIASES | LOOKUP_OWNERS };

/* It knows strings by their address, so it must not be used after a provider
 * whose answers it has seen is freed. */
struct frame_namer {
	struct profile *profile;
	struct name_cache *names;
	struct id_map strings;
	uint16_t vector_bits; // of the scalable vectors that the program ran with, or 0
};

MUST_USE struct error *frame_namer_init(struct frame_namer *namer, struct profile *profile);
void frame_namer_fini(struct frame_namer *namer);

/* What the profile says of a frame that has a location. */
void frame_stored_answer(const struct profile *profile, const struct profile_frame *frame,
			 struct symbol_answer *answer);

/* Enters what the profile already says of a frame, if anything, so that only a
 * better answer replaces it. `bias` is the frame's address less the choice's. */
void frame_offer_stored(const struct profile *profile, const struct profile_frame *frame,
			uint64_t bias, struct choice *choice);

/* Whether that came from a mapping file. Another map should win a tie with it. */
bool frame_is_named_by_map(const struct profile *profile, const struct profile_frame *frame);

/* Sets the location and provider of `frame`, which need not be a row, to the
 * outcome of a choice. Without a name it gets a function made up from its address. */
MUST_USE struct error *frame_namer_apply(struct frame_namer *namer, const struct choice *choice,
					 uint64_t bias, struct profile_frame *frame);
