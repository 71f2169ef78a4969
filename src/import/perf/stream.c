#include "import/perf/stream.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "base/containers/sort.h"
#include "base/io/buffer.h"
#include "base/progress.h"
#include "import/perf/header.h"

/* A round is ended for it if a file has none before this many bytes have been inflated. */
enum { LONGEST_ROUND = 128 << 20, INFLATED_BLOCK = 256 << 10 };

/* Copies of an idle stack really do compress 3,000 times. Inflated records are not kept, so the
 * limit is on time, and a small record counts as a larger one. */
enum { BASE_INFLATED_MB = 256, HIGHEST_RATIO = 8192, LEAST_RECORD_COST = 256 };

struct queued {
	uint64_t time;
	const uint8_t *body;
	uint32_t type;
	uint16_t misc, size;
};

struct stream {
	struct import *import;
	struct perf_header *header;
	perf_record_visitor *visit;
	void *context;

	VEC(struct queued) queue;
	uint64_t latest, latest_of_last_round;

	ZSTD_DCtx *zstd;
	struct buffer inflated;		// what is not yet a whole record
	struct arena round, last_round; // inflated records
	size_t round_size;
	uint64_t compressed_size, inflated_cost; // so far
	bool has_hardware_trace;
};

static void stream_fini(struct stream *stream)
{
	vec_fini(&stream->queue);
	ZSTD_freeDCtx(stream->zstd);
	buffer_fini(&stream->inflated);
	arena_fini(&stream->round);
	arena_fini(&stream->last_round);
}

static struct error *deliver_until(struct stream *stream, uint64_t time)
{
	struct queued *queue = stream->queue.items;
	uint32_t count = stream->queue.count, done = 0;
	if (!count)
		return NULL;
	if (!sort_by_key(queue, count, sizeof(*queue)))
		return error_no_memory();
	for (; done < count && queue[done].time <= time; done++) {
		struct queued next = queue[done];
		struct cursor body = cursor_over((struct bytes){next.body, next.size});
		TRY(stream->visit(stream->context, (struct perf_record){next.type, next.misc, body},
				  next.time));
	}
	stream->queue.count = count - done;
	memmove(queue, queue + done, stream->queue.count * sizeof(*queue));
	return NULL;
}

static struct error *end_round(struct stream *stream)
{
	TRY(deliver_until(stream, stream->latest_of_last_round));
	stream->latest_of_last_round = stream->latest;
	arena_fini(&stream->last_round);
	stream->last_round = stream->round;
	stream->round = (struct arena){0};
	stream->round_size = 0;
	return NULL;
}

static struct error *enqueue(struct stream *stream, struct perf_record record)
{
	struct perf_sample identity;
	uint32_t row = perf_header_event_of(stream->header, record);
	bool is_read =
		row != NO_INDEX && perf_record_identity(&stream->header->events.items[row].attr,
							record.type, record.body, &identity);
	uint64_t time = is_read && identity.time != UINT64_MAX ? identity.time : 0;
	stream->latest = MAX(stream->latest, time);
	// Sorting takes a second copy, and the queue has room to grow.
	TRY(import_check_memory(stream->import, 3 * sizeof(struct queued) * stream->queue.count));
	struct queued queued = {.time = time,
				.body = record.body.pos,
				.type = record.type,
				.misc = record.misc,
				.size = cursor_left(&record.body)};
	return vec_push(&stream->queue, queued) ? NULL : error_no_memory();
}

/* Only the rings are compressed, and they hold none of perf's own records. */
static struct error *enqueue_inflated(struct stream *stream, bool *is_damaged)
{
	struct cursor c = cursor_over(buffer_bytes(&stream->inflated));
	for (struct perf_record record; perf_record_next(&c, &record);) {
		size_t size = cursor_left(&record.body);
		stream->inflated_cost += MAX(size, LEAST_RECORD_COST);
		if (record.type >= RECORD_FIRST_OF_PERF)
			continue;
		const uint8_t *copy = arena_copy(&stream->round, record.body.pos, size);
		if (!copy)
			return error_no_memory();
		record.body = cursor_over((struct bytes){copy, size});
		TRY(enqueue(stream, record));
		stream->round_size += size + sizeof(struct queued);
	}
	*is_damaged = cursor_left(&c) > UINT16_MAX;
	stream->inflated.size = cursor_left(&c);
	memmove(stream->inflated.data, c.pos, cursor_left(&c));
	return stream->round_size > LONGEST_ROUND ? end_round(stream) : NULL;
}

static struct error *check_ratio(uint64_t compressed, uint64_t inflated)
{
	if (inflated <= ((uint64_t)BASE_INFLATED_MB << 20) + compressed * HIGHEST_RATIO)
		return NULL;
	return error_new(
		ERROR_LIMIT,
		"its records inflate to more than the limit of %d MiB plus %d times their size",
		BASE_INFLATED_MB, HIGHEST_RATIO);
}

/* All the compressed records together are one zstd stream, cut without regard to its contents. */
static struct error *inflate(struct stream *stream, struct perf_record record, bool *is_damaged)
{
	if (record.type == RECORD_COMPRESSED_WITH_SIZE)
		record.body = cursor_sub(&record.body, cursor_le64(&record.body));
	if (!stream->zstd && !(stream->zstd = ZSTD_createDCtx()))
		return error_no_memory();
	ZSTD_inBuffer in = {.src = record.body.pos, .size = cursor_left(&record.body)};
	*is_damaged = record.body.failed;
	for (bool is_drained = false; !is_drained && !*is_damaged;) {
		ZSTD_outBuffer out = {.dst = buffer_room(&stream->inflated, INFLATED_BLOCK),
				      .size = INFLATED_BLOCK};
		if (!out.dst)
			return error_no_memory();
		size_t result = ZSTD_decompressStream(stream->zstd, &out, &in);
		if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
			return error_no_memory();
		bool failed = ZSTD_isError(result);
		stream->inflated.size += failed ? 0 : out.pos;
		TRY(enqueue_inflated(stream, is_damaged));
		TRY(check_ratio(stream->compressed_size + in.pos, stream->inflated_cost));
		*is_damaged |= failed;
		is_drained = in.pos == in.size && out.pos < out.size;
	}
	stream->compressed_size += in.size;
	return NULL;
}

/* Two kinds of record are followed by bytes that their size leaves out. */
static struct error *take(struct stream *stream, struct perf_record record, struct cursor *rest,
			  bool *is_damaged)
{
	switch (record.type) {
	case RECORD_FINISHED_ROUND:
		return end_round(stream);
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED_WITH_SIZE:
		return inflate(stream, record, is_damaged);
	case RECORD_TRACING_DATA:
		*is_damaged = !cursor_skip(rest, cursor_le32(&record.body));
		return NULL;
	case RECORD_HARDWARE_TRACE:
		stream->has_hardware_trace = true;
		*is_damaged = !cursor_skip(rest, cursor_le64(&record.body));
		return NULL;
	default:
		*is_damaged = !record.type || record.type > UINT8_MAX;
		return record.type < RECORD_FIRST_OF_PERF
			       ? enqueue(stream, record)
			       : perf_header_take(stream->header, record);
	}
}

static struct error *warn_of_losses(const struct stream *stream, size_t offset, bool is_damaged)
{
	struct import *import = stream->import;
	const struct perf_header *header = stream->header;
	static const char advice[] = "all before that is used";
	if (header->is_unfinished)
		import->profile->runs.items[0].flags &= ~PROFILE_RUN_FINISHED;
	if (stream->has_hardware_trace)
		TRY(import_warn(import, "unsupported", "decode it with 'perf inject --itrace'",
				"its hardware trace (AUX area) is not supported"));
	if (header->is_in_parts)
		TRY(import_warn(import, "unsupported", "give Sonde the output of 'perf script'",
				"the folders of 'perf record --threads' are not supported"));
	if (is_damaged)
		return import_warn(import, "damaged", advice, "the record at offset %zu is damaged",
				   offset);
	if (header->is_unfinished)
		return import_warn(import, "cut-short", advice,
				   "perf was killed or still runs, and the file ends at offset %zu",
				   offset);
	if (header->is_cut || header->records.start + offset < header->records.end)
		return import_warn(import, "cut-short", advice, "it is cut short after offset %zu",
				   offset);
	return NULL;
}

struct error *perf_stream(struct import *import, struct perf_header *header,
			  perf_record_visitor *visit, void *context)
{
	SCOPED(stream_fini)
	struct stream stream = {
		.import = import, .header = header, .visit = visit, .context = context};
	struct cursor c = header->records;
	size_t offset = cursor_offset(&c);
	bool is_damaged = false;
	for (struct perf_record record; !is_damaged && perf_record_next(&c, &record);) {
		progress_post("importing", offset, import->file.size);
		TRY(take(&stream, record, &c, &is_damaged));
		offset = is_damaged ? offset : cursor_offset(&c);
	}
	TRY(deliver_until(&stream, UINT64_MAX));
	return warn_of_losses(&stream, offset, is_damaged || cursor_left(&c) > UINT16_MAX);
}
