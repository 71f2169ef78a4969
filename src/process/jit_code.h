/* The generated code of a running process, read from its jitdump as that grows. */
#pragma once

#include "symbols/providers/jit_history.h"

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
