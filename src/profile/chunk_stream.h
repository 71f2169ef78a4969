/* Takes the chunks of a file in order, while those that follow are decoded on the other cores. */
#pragma once

#include "profile/unpacker.h"

struct placed_chunk {
	struct chunk chunk;
	size_t offset;
	bool is_malformed; // and so is passed over
};

struct chunk_stream {
	struct placed_chunk *chunks;
	uint32_t count;
	uint32_t kinds; // a bit for each that is wanted
	/* On any thread, for several chunks at once. */
	struct error *(*decode)(void *context, struct profile_unpacker *unpacker,
				const struct chunk *chunk);
	/* On any thread, one call at a time. It is handed the error of decoding, if there was one.
	 */
	struct error *(*take)(void *context, struct placed_chunk *placed,
			      struct profile_unpacker *unpacker, struct error *err);
	void *context;
};

MUST_USE struct error *chunk_stream_run(const struct chunk_stream *stream);
