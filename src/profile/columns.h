/* Rows as the content of a chunk. They are stored column by column, which puts like values side by
 * side for the compressor and lets a reader skip the columns that it does not know. */
#pragma once

#include "base/io/buffer.h"
#include "profile/schema.h"

/* Appends `count` rows, at most CHUNK_MAX_ROWS, which lie one after the other. `numbers` are their
 * places in the table; totals and samples have none, and take NULL. */
void columns_encode(enum table_id id, const void *rows, const uint32_t *numbers, uint32_t count,
		    struct buffer *out);

/* The reverse. There are at most CHUNK_MAX_ROWS, and fewer than the content has bytes. It checks no
 * reference. False if malformed. */
MUST_USE bool columns_decode(enum table_id id, struct bytes content, void *rows, uint32_t *numbers,
			     uint32_t *count);
