/* The framing of a profile's file: its header, and the checksummed, compressed chunks after it.
 * docs/file-format.md is the specification. */
#pragma once

#include <zstd.h>

#include "base/io/buffer.h"

#define PROFILE_MAGIC "\x89SONDE\r\n"

enum {
	PROFILE_MAGIC_SIZE = 8,
	PROFILE_HEADER_SIZE = 12,
	PROFILE_VERSION = 1,
	CHUNK_HEADER_SIZE = 24,
	CHUNK_MAX_ROWS = 16384,
	CHUNK_MAX_SIZE = 16 << 20,
	CHUNK_MAX_EXPANSION = 256, // so that a small file cannot ask for much time or memory
};

enum chunk_flag {
	CHUNK_REQUIRED = 1 << 0,
	CHUNK_COMPRESSED = 1 << 1,
};

struct chunk {
	struct bytes stored;
	uint32_t content_size;
	uint16_t kind, flags;
};

enum chunk_status {
	CHUNK_SOUND,
	CHUNK_CUT,     // the file ends inside it
	CHUNK_DAMAGED, // or no chunk at all
};

/* Appends a whole chunk to `out`, which fails if the compressor does. */
void chunk_encode(ZSTD_CCtx *compressor, uint16_t kind, bool required, struct bytes content,
		  struct buffer *out);

/* Checks the chunk at *offset, and moves the offset to where the next one may begin. */
enum chunk_status chunk_next(struct bytes file, size_t *offset, struct chunk *out);
