/* The generated code of a running process, read from its jitdump as that grows.
 *
 * A runtime may write a record minutes after the code ran. So a sample is stored
 * under a frame that stands for an address during a stretch of time, and frames
 * are named later, from the code that held the address then. */
#pragma once

#include "base/stack_kinds.h"
#include "symbols/jit_history.h"

struct profile;

/* One frame of the profile, and when it was sampled. */
struct jit_sighting {
	uint64_t first_time, last_time;
	uint32_t frame, epoch;
	uint32_t piece;			  // as far as the dump told at the time
	uint32_t first_named, last_named; // the pieces that its present name comes from
};

/* Read-only outside the jit_* files. */
struct jit_code {
	struct jit_history history;
	uint64_t now;	      // the time of the sample in hand
	uint32_t pieces_born; // by then

	int fd;
	char *path;
	uint64_t size_seen;
	bool has_failed;
	uint64_t first_time, epoch_end;
	uint32_t epoch;
	VEC(struct jit_sighting) sightings;
	uint32_t sightings_named, pieces_at_naming;
	struct id_map latest_sightings; // by address and origin
};

/* Whether a mapped file is named as a jitdump is. Mapping it is how a runtime reveals it. */
bool jit_code_is_dump(const char *path);

/* Takes the descriptor, also on failure. `path` is for messages. */
MUST_USE struct error *jit_code_open(int fd, const char *path, struct jit_code **out);
void jit_code_free(struct jit_code *jit);
DEFINE_AUTO(jit_code_free, struct jit_code)

/* Call before each sample, with its CLOCK_MONOTONIC time. Reads what has been
 * written. Damage is logged and ends the reading; only lack of memory is an error. */
MUST_USE struct error *jit_code_advance(struct jit_code *jit, uint64_t time);

/* The piece that holds the address now, or NULL. */
const struct jit_piece *jit_code_find(const struct jit_code *jit, uint64_t runtime_addr);

/* Whether the dump has these same bytes for the address. If not, it is behind the times. */
bool jit_code_matches(const struct jit_code *jit, const struct jit_piece *piece,
		      uint64_t runtime_addr, struct bytes live_code);

/* Stands in for profile_intern_frame() in the process's anonymous memory. */
MUST_USE struct error *jit_code_intern_frame(struct jit_code *jit, struct profile *profile,
					     uint32_t module, uint64_t runtime_addr,
					     enum frame_origin origin, uint32_t *out);

/* Reads on, and gives the frames so far their names and lines, or better ones.
 * Call it before each flush and when the process has ended. Frames of which the
 * dump knows nothing are left alone. */
MUST_USE struct error *jit_code_name_frames(struct jit_code *jit, struct profile *profile);
