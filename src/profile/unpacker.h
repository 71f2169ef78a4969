/* Turns one chunk at a time back into rows: the packer's counterpart. */
#pragma once

#include "profile/chunk.h"
#include "profile/schema.h"

/* Zeroed, it is ready. What it gives lasts until its next use. */
struct profile_unpacker {
	void *rows;
	uint32_t *numbers; // the rows' places in their table, if it is a numbered one
	uint32_t count;

	// Private.
	ZSTD_DCtx *decompressor;
	struct buffer content, room;
};

void profile_unpacker_fini(struct profile_unpacker *unpacker);

/* Both take a sound chunk, and give ERROR_DAMAGED if it is malformed. No reference is checked. */
struct error *profile_unpacker_content(struct profile_unpacker *unpacker, const struct chunk *chunk,
				       struct bytes *out);
struct error *profile_unpacker_rows(struct profile_unpacker *unpacker, const struct chunk *chunk);
