#include "profile/chunk_stream.h"

#include "base/parallel.h"

enum { BATCH_CHUNKS = 8, LEAST_THREADED_BYTES = 1 << 20, LEAST_THREADED_CHUNK = 8 << 10 };

/* Consecutive chunks, decoded. */
struct batch {
	struct {
		struct placed_chunk *placed;
		struct profile_unpacker unpacker;
		struct error *error;
	} chunks[BATCH_CHUNKS];
	size_t count;
};

/* One batch is taken while the next is decoded. */
struct streaming {
	const struct chunk_stream *stream;
	struct batch batches[2], *taken, *decoded;
	uint32_t next_chunk;
};

static void streaming_fini(struct streaming *streaming)
{
	for (size_t i = 0; i < COUNT_OF(streaming->batches); i++) {
		for (size_t at = 0; at < BATCH_CHUNKS; at++) {
			profile_unpacker_fini(&streaming->batches[i].chunks[at].unpacker);
			error_free(streaming->batches[i].chunks[at].error);
		}
	}
}

static bool is_wanted(const struct chunk_stream *stream, const struct placed_chunk *placed)
{
	return stream->kinds >> placed->chunk.kind & 1 && !placed->is_malformed;
}

/* Threads pay only for many full chunks, and a recorder's flushes are small. */
static bool is_large(const struct chunk_stream *stream)
{
	size_t bytes = 0, count = 0;
	for (uint32_t i = 0; i < stream->count; i++) {
		if (is_wanted(stream, &stream->chunks[i])) {
			bytes += stream->chunks[i].chunk.stored.size;
			count++;
		}
	}
	return bytes > MAX(LEAST_THREADED_BYTES, count * LEAST_THREADED_CHUNK);
}

static void plan_batch(struct streaming *streaming, struct batch *batch)
{
	const struct chunk_stream *stream = streaming->stream;
	for (batch->count = 0;
	     batch->count < BATCH_CHUNKS && streaming->next_chunk < stream->count;) {
		struct placed_chunk *placed = &stream->chunks[streaming->next_chunk++];
		if (is_wanted(stream, placed))
			batch->chunks[batch->count++].placed = placed;
	}
}

static struct error *take_or_decode(void *context, size_t item)
{
	struct streaming *streaming = context;
	const struct chunk_stream *stream = streaming->stream;
	struct batch *batch = item ? streaming->decoded : streaming->taken;
	if (item--) {
		batch->chunks[item].error =
			stream->decode(stream->context, &batch->chunks[item].unpacker,
				       &batch->chunks[item].placed->chunk);
		return NULL;
	}
	for (size_t i = 0; i < batch->count; i++)
		TRY(stream->take(stream->context, batch->chunks[i].placed,
				 &batch->chunks[i].unpacker, TAKE(batch->chunks[i].error)));
	return NULL;
}

static struct error *run_alone(const struct chunk_stream *stream)
{
	SCOPED(profile_unpacker_fini) struct profile_unpacker unpacker = {0};
	for (uint32_t i = 0; i < stream->count; i++) {
		struct placed_chunk *placed = &stream->chunks[i];
		if (is_wanted(stream, placed))
			TRY(stream->take(
				stream->context, placed, &unpacker,
				stream->decode(stream->context, &unpacker, &placed->chunk)));
	}
	return NULL;
}

struct error *chunk_stream_run(const struct chunk_stream *stream)
{
	if (!is_large(stream))
		return run_alone(stream);
	SCOPED(streaming_fini) struct streaming streaming = {.stream = stream};
	for (unsigned round = 0;; round++) {
		streaming.taken = &streaming.batches[round % 2];
		streaming.decoded = &streaming.batches[(round + 1) % 2];
		plan_batch(&streaming, streaming.decoded);
		if (!streaming.taken->count && !streaming.decoded->count)
			return NULL;
		TRY(parallel_try(1 + streaming.decoded->count, take_or_decode, &streaming));
	}
}
