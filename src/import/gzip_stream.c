#include "import/gzip_stream.h"

#include <stdlib.h>

#ifdef HAVE_ZLIB

#define ZLIB_CONST
#include <zlib.h>

#include "base/shared_library.h"

#define ZLIB_FUNCTIONS(F) F(inflateInit2_) F(inflate) F(inflateReset) F(inflateEnd)

static struct {
	ZLIB_FUNCTIONS(FUNCTION_POINTER)
} zlib;

enum { GZIP_WRAPPER = 16, LARGEST_STEP = 1 << 30 };

struct gzip_stream {
	struct bytes file;
	z_stream state;
	bool is_at_end;
};

struct error *gzip_stream_new(struct bytes file, struct gzip_stream **out)
{
	static struct shared_library library = SHARED_LIBRARY("libz.so.1", zlib, ZLIB_FUNCTIONS);
	*out = NULL;
	if (shared_library_missing(&library))
		return NULL;
	AUTO(free) struct gzip_stream *stream = calloc(1, sizeof(*stream));
	if (!stream || zlib.inflateInit2_(&stream->state, MAX_WBITS + GZIP_WRAPPER, ZLIB_VERSION,
					  sizeof(stream->state)) != Z_OK)
		return error_no_memory();
	stream->file = file;
	stream->state.next_in = file.data;
	*out = TAKE(stream);
	return NULL;
}

void gzip_stream_free(struct gzip_stream *stream)
{
	if (stream)
		zlib.inflateEnd(&stream->state);
	free(stream);
}

size_t gzip_stream_position(const struct gzip_stream *stream)
{
	return stream->state.next_in - stream->file.data;
}

struct error *gzip_stream_read(struct gzip_stream *stream, size_t size, struct buffer *out)
{
	z_stream *state = &stream->state;
	if (!buffer_room(out, size))
		return error_no_memory();
	for (size_t end = out->size + size; out->size < end && !stream->is_at_end;) {
		state->avail_in =
			MIN(stream->file.size - gzip_stream_position(stream), LARGEST_STEP);
		state->next_out = out->data + out->size;
		state->avail_out = MIN(end - out->size, LARGEST_STEP);
		int result = zlib.inflate(state, Z_NO_FLUSH);
		out->size = state->next_out - out->data;
		if (result == Z_STREAM_END) {
			stream->is_at_end = gzip_stream_position(stream) == stream->file.size;
			zlib.inflateReset(state);
		} else if (result == Z_MEM_ERROR) {
			return error_no_memory();
		} else if (result != Z_OK) {
			return error_new(ERROR_DAMAGED,
					 "the gzip data is damaged or cut short by offset %zu",
					 gzip_stream_position(stream));
		}
	}
	return NULL;
}

#else

struct error *gzip_stream_new(struct bytes file, struct gzip_stream **out)
{
	(void)file;
	*out = NULL;
	return NULL;
}

void gzip_stream_free(struct gzip_stream *stream)
{
	(void)stream;
}

size_t gzip_stream_position(const struct gzip_stream *stream)
{
	(void)stream;
	return 0;
}

struct error *gzip_stream_read(struct gzip_stream *stream, size_t size, struct buffer *out)
{
	(void)stream, (void)size, (void)out;
	return NULL;
}

#endif
