/* A gzip file that is inflated piece by piece, for a text too large to hold. libdeflate can only
 * inflate a member whole, so this uses zlib, where that is installed. */
#pragma once

#include "base/error.h"
#include "base/io/buffer.h"

struct gzip_stream;

/* *out is NULL without zlib. `file` must outlive the stream. */
MUST_USE struct error *gzip_stream_new(struct bytes file, struct gzip_stream **out);
void gzip_stream_free(struct gzip_stream *stream);
DEFINE_AUTO(gzip_stream_free, struct gzip_stream)

/* Appends `size` bytes, or fewer at the end. On ERROR_DAMAGED, all before the damage is there. */
MUST_USE struct error *gzip_stream_read(struct gzip_stream *stream, size_t size,
					struct buffer *out);

/* How many bytes of the file have been used. */
size_t gzip_stream_position(const struct gzip_stream *stream);
