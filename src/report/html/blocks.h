/* The data of a page: named blocks, each deflated and in base64, for viewer/src/blocks.js.
 *
 * One block is JSON. Each of the others is one column of a table, as unsigned LEB128 numbers, since
 * like values deflate best together. */
#pragma once

#include "base/error.h"
#include "base/io/buffer.h"
#include "base/text/json.h"

struct html_output {
	FILE *stream;
	struct json details; // inside its outermost object
};

/* 0, -1, 1, -2 and so on are stored as 0, 1, 2, 3. */
static inline void html_put_signed(struct buffer *column, int64_t value)
{
	buffer_put_uleb(column, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

struct error *html_write_block(FILE *stream, const char *name, struct bytes data);

/* Writes and frees `count` columns, whether or not it fails. */
struct error *html_write_columns(FILE *stream, const char *const *names, struct buffer *columns,
				 size_t count);
