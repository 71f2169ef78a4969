#include "profile/reader.h"

#include "base/io/cursor.h"
#include "base/parallel.h"
#include "profile/limits.h"
#include "profile/repair.h"
#include "profile/unpacker.h"

enum { BATCH_CHUNKS = 8, LEAST_THREADED_FILE = 4 << 20, LEAST_THREADED_CHUNK = 8 << 10 };

struct placed_chunk {
	struct chunk chunk;
	size_t offset;
	bool malformed;
};

struct profile_reader {
	struct bytes file;
	VEC(struct placed_chunk) streams; // of totals and samples: they wait for all the tables
	struct repair repair;
	struct profile_damage damage;
	size_t position;
	struct memory_budget allowance;
	uint64_t lost_rows;
};

static struct error *malformed(void)
{
	return error_new(ERROR_DAMAGED, "malformed chunk");
}

static void note_damage(struct profile_reader *reader, size_t offset, size_t size)
{
	if (!reader->damage.size || offset < reader->damage.offset)
		reader->damage.offset = offset;
	reader->damage.size += size;
}

/* Turns a chunk's ERROR_DAMAGED into a note, and passes other errors on. */
static struct error *skip_if_damaged(struct profile_reader *reader, struct placed_chunk *placed,
				     struct error *err)
{
	if (!err || err->code != ERROR_DAMAGED)
		return err;
	error_free(err);
	placed->malformed = true;
	note_damage(reader, placed->offset, CHUNK_HEADER_SIZE + placed->chunk.stored.size);
	return NULL;
}

static struct error *store_row(struct profile_reader *reader, struct profile *profile,
			       enum table_id id, uint64_t number, const void *row)
{
	struct any_table *table = profile_table(profile, id);
	size_t row_size = table_schemas[id].row_size;
	if (number < table->count) {
		if (!table_schemas[id].rows_change)
			return malformed();
		memcpy(table_row(table, id, number), row, row_size);
		return NULL;
	}
	// No more rows can be missing than the damaged bytes could have held.
	uint64_t lost = number - table->count;
	if (number >= NO_INDEX - 1 ||
	    reader->lost_rows + lost > (uint64_t)reader->damage.size * CHUNK_MAX_EXPANSION ||
	    (id == TABLE_EVENTS && number >= PROFILE_MAX_EVENTS))
		return malformed();
	reader->lost_rows += lost;
	TRY(memory_budget_spend(&reader->allowance, (lost + 1) * row_size));
	if ((lost && !repair_fill_hole(profile, id, number)) || !table_append(table, id, row))
		return error_no_memory();
	return NULL;
}

static struct error *spend_on_rows(struct profile_reader *reader, enum table_id id,
				   const struct profile_unpacker *unpacker)
{
	return memory_budget_spend(&reader->allowance,
				   unpacker->count * table_schemas[id].row_size);
}

static struct error *append_rows(struct profile_reader *reader, struct profile *profile,
				 enum table_id id, const struct profile_unpacker *unpacker)
{
	TRY(spend_on_rows(reader, id, unpacker));
	return table_append_rows(profile_table(profile, id), id, unpacker->rows, unpacker->count)
		       ? NULL
		       : error_no_memory();
}

/* Most chunks only continue their table. */
static bool continues(const struct any_table *table, const struct profile_unpacker *unpacker)
{
	uint64_t strays = 0;
	for (uint32_t i = 0; i < unpacker->count; i++)
		strays |= unpacker->numbers[i] ^ ((uint64_t)table->count + i);
	return !strays;
}

static struct error *store_rows(struct profile_reader *reader, struct profile *profile,
				enum table_id id, const struct profile_unpacker *unpacker)
{
	struct any_table *table = profile_table(profile, id);
	size_t row_size = table_schemas[id].row_size;
	if (id != TABLE_EVENTS && continues(table, unpacker))
		return append_rows(reader, profile, id, unpacker);
	for (uint32_t i = 0; i < unpacker->count; i++)
		TRY(store_row(reader, profile, id, unpacker->numbers[i],
			      (char *)unpacker->rows + i * row_size));
	return NULL;
}

static struct error *read_strings(struct profile_reader *reader, struct profile *profile,
				  struct profile_unpacker *unpacker, const struct chunk *chunk)
{
	struct bytes content;
	TRY(profile_unpacker_content(unpacker, chunk, &content));
	TRY(memory_budget_spend(&reader->allowance, content.size));
	const uint8_t *copy = arena_copy(&profile->text, content.data, content.size);
	if (!copy)
		return error_no_memory();
	struct cursor c = cursor_over((struct bytes){copy, content.size});
	for (uint64_t number = cursor_uleb(&c); cursor_left(&c); number++) {
		const char *text = cursor_string(&c);
		if (!c.failed)
			TRY(store_row(reader, profile, TABLE_STRINGS, number, &text));
	}
	return c.failed ? malformed() : NULL;
}

static struct error *read_chunk(struct profile_reader *reader, struct profile *profile,
				struct profile_unpacker *unpacker,
				const struct placed_chunk *placed)
{
	const struct chunk *chunk = &placed->chunk;
	enum table_id id = chunk->kind;
	if (id >= TABLE_END || !table_schemas[id].row_size) {
		if (!(chunk->flags & CHUNK_REQUIRED))
			return NULL;
		return error_new(ERROR_UNSUPPORTED,
				 "the chunk at offset %zu is of kind %u, which needs a newer Sonde",
				 placed->offset, chunk->kind);
	}
	if (id == TABLE_STRINGS)
		return read_strings(reader, profile, unpacker, chunk);
	if (!table_is_numbered(id))
		return vec_push(&reader->streams, *placed) ? NULL : error_no_memory();
	TRY(profile_unpacker_rows(unpacker, chunk));
	return store_rows(reader, profile, id, unpacker);
}

static struct error *read_tables(struct profile_reader *reader, struct profile *profile,
				 struct profile_unpacker *unpacker)
{
	struct bytes file = reader->file;
	for (size_t next = PROFILE_HEADER_SIZE; next < file.size;) {
		struct placed_chunk placed = {.offset = next};
		enum chunk_status status = chunk_next(file, &next, &placed.chunk);
		// A second file joined on would be taken for changes to the first.
		if (status == CHUNK_DAMAGED &&
		    memmem(file.data + placed.offset, next - placed.offset, PROFILE_MAGIC,
			   PROFILE_MAGIC_SIZE))
			next = file.size;
		if (status == CHUNK_CUT)
			reader->damage.cut_offset = placed.offset;
		else if (status == CHUNK_DAMAGED)
			note_damage(reader, placed.offset, next - placed.offset);
		else
			TRY(skip_if_damaged(reader, &placed,
					    read_chunk(reader, profile, unpacker, &placed)));
	}
	TRY(repair_tables(profile, reader->damage.size, &reader->repair));
	if (reader->repair.damaged && !reader->damage.size)
		note_damage(reader, PROFILE_HEADER_SIZE, 1);
	return limits_check(profile, &reader->allowance);
}

static struct error *decode_activities(const struct profile_reader *reader,
				       struct profile_unpacker *unpacker, const struct chunk *chunk)
{
	TRY(profile_unpacker_rows(unpacker, chunk));
	size_t row_size = table_schemas[chunk->kind].row_size;
	for (uint32_t i = 0; i < unpacker->count; i++)
		if (!repair_activity(&reader->repair,
				     (void *)((char *)unpacker->rows + i * row_size)))
			return malformed();
	return NULL;
}

static struct error *read_totals(struct profile_reader *reader, struct profile *profile,
				 struct profile_unpacker *unpacker, struct thread_totals *packed)
{
	vec_each(placed, &reader->streams) {
		if (placed->chunk.kind != TABLE_TOTALS)
			continue;
		TRY(skip_if_damaged(reader, placed,
				    decode_activities(reader, unpacker, &placed->chunk)));
		if (placed->malformed)
			continue;
		TRY(packed ? spend_on_rows(reader, TABLE_TOTALS, unpacker)
				     ?: thread_totals_add(packed, profile, unpacker->rows,
							  unpacker->count)
			   : append_rows(reader, profile, TABLE_TOTALS, unpacker));
	}
	return NULL;
}

bool profile_file_is(struct bytes file)
{
	return file.size && !memcmp(file.data, PROFILE_MAGIC, MIN(file.size, PROFILE_MAGIC_SIZE));
}

static struct error *check_header(struct bytes file)
{
	if (!profile_file_is(file))
		return error_new(ERROR_DAMAGED, "not a Sonde profile");
	struct cursor c = cursor_at(file, PROFILE_MAGIC_SIZE);
	uint32_t version = cursor_le32(&c);
	if (c.failed)
		return error_new(ERROR_DAMAGED, "the profile is cut short inside its header");
	if (version != PROFILE_VERSION)
		return error_new(ERROR_UNSUPPORTED,
				 "the profile is of version %u and this Sonde reads version %d: "
				 "it is damaged, or needs a newer Sonde",
				 version, PROFILE_VERSION);
	return NULL;
}

struct error *profile_file_peek_run(struct bytes file, struct profile_run *out)
{
	SCOPED(profile_unpacker_fini) struct profile_unpacker unpacker = {0};
	for (size_t next = PROFILE_HEADER_SIZE; next < file.size;) {
		struct chunk chunk;
		if (chunk_next(file, &next, &chunk) != CHUNK_SOUND || chunk.kind != TABLE_RUNS)
			continue;
		AUTO(error_free) struct error *err = profile_unpacker_rows(&unpacker, &chunk);
		if (err && err->code != ERROR_DAMAGED)
			return TAKE(err);
		if (!err && unpacker.count && !unpacker.numbers[0])
			*out = *(const struct profile_run *)unpacker.rows;
	}
	return NULL;
}

struct error *profile_reader_new(struct bytes file, struct thread_totals *packed,
				 struct profile **profile, struct profile_reader **out)
{
	TRY(check_header(file));
	AUTO(profile_free) struct profile *fresh = NULL;
	TRY(profile_new(&fresh));
	SCOPED(profile_unpacker_fini) struct profile_unpacker unpacker = {0};
	AUTO(profile_reader_free) struct profile_reader *reader = malloc(sizeof(*reader));
	if (!reader)
		return error_no_memory();
	*reader = (struct profile_reader){.file = file,
					  .allowance = memory_budget_of_file(file.size)};
	TRY(read_tables(reader, fresh, &unpacker));
	TRY(read_totals(reader, fresh, &unpacker, packed));
	*profile = TAKE(fresh);
	*out = TAKE(reader);
	return NULL;
}

void profile_reader_free(struct profile_reader *reader)
{
	if (reader)
		vec_fini(&reader->streams);
	free(reader);
}

/* Consecutive chunks of samples, decoded. */
struct batch {
	struct {
		struct placed_chunk *placed;
		struct profile_unpacker unpacker;
		struct error *error;
	} chunks[BATCH_CHUNKS];
	size_t count;
};

/* One batch is visited while the next is decoded. */
struct streaming {
	struct profile_reader *reader;
	sample_visitor *visit;
	void *context;
	struct batch batches[2], *visited, *decoded;
	size_t batch_chunks;
	uint32_t next_chunk;
	struct error *error;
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

static void plan_batch(struct streaming *streaming, struct batch *batch)
{
	const struct profile_reader *reader = streaming->reader;
	for (batch->count = 0; batch->count < streaming->batch_chunks &&
			       streaming->next_chunk < reader->streams.count;) {
		struct placed_chunk *placed = &reader->streams.items[streaming->next_chunk++];
		if (placed->chunk.kind == TABLE_SAMPLES && !placed->malformed)
			batch->chunks[batch->count++].placed = placed;
	}
}

static struct error *visit_batch(const struct streaming *streaming, struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		struct placed_chunk *placed = batch->chunks[i].placed;
		const struct profile_unpacker *unpacker = &batch->chunks[i].unpacker;
		streaming->reader->position = placed->offset;
		TRY(skip_if_damaged(streaming->reader, placed, TAKE(batch->chunks[i].error)));
		if (!placed->malformed)
			TRY(streaming->visit(streaming->context, unpacker->rows, unpacker->count));
	}
	return NULL;
}

static void visit_or_decode(void *context, size_t item, __attribute__((unused)) unsigned worker)
{
	struct streaming *streaming = context;
	struct batch *batch = streaming->decoded;
	if (item-- == 0)
		streaming->error = visit_batch(streaming, streaming->visited);
	else
		batch->chunks[item].error =
			decode_activities(streaming->reader, &batch->chunks[item].unpacker,
					  &batch->chunks[item].placed->chunk);
}

struct error *profile_reader_stream(struct profile_reader *reader, sample_visitor *visit,
				    void *context)
{
	SCOPED(streaming_fini)
	struct streaming streaming = {.reader = reader, .visit = visit, .context = context};
	// Threads pay only for a large file of full chunks, and a recorder's flushes are small.
	bool is_large = reader->file.size > LEAST_THREADED_FILE &&
			reader->file.size > reader->streams.count * (size_t)LEAST_THREADED_CHUNK;
	streaming.batch_chunks = is_large ? BATCH_CHUNKS : 1;
	for (unsigned round = 0; !streaming.error; round++) {
		streaming.visited = &streaming.batches[round % 2];
		streaming.decoded = &streaming.batches[(round + 1) % 2];
		plan_batch(&streaming, streaming.decoded);
		if (!streaming.visited->count && !streaming.decoded->count)
			break;
		size_t jobs = 1 + streaming.decoded->count;
		if (is_large)
			parallel_for(jobs, visit_or_decode, &streaming);
		for (size_t job = 0; !is_large && job < jobs; job++)
			visit_or_decode(&streaming, job, 0);
	}
	return streaming.error;
}

/* The finished flag follows the summary, and so shows that it is all there. */
static bool has_summary(const struct profile_reader *reader, const struct profile *profile)
{
	bool found = false;
	vec_each(placed, &reader->streams) {
		if (found && placed->chunk.kind == TABLE_SAMPLES)
			return false;
		found |= placed->chunk.kind == TABLE_SUMMARY;
	}
	return found && profile_is_finished(profile) && !reader->damage.size &&
	       !reader->damage.cut_offset;
}

struct error *profile_reader_add_summary(struct profile_reader *reader, struct profile *profile,
					 bool *added)
{
	*added = false;
	if (!has_summary(reader, profile))
		return NULL;
	SCOPED(profile_unpacker_fini) struct profile_unpacker unpacker = {0};
	uint32_t before = profile->totals.count;
	vec_each(placed, &reader->streams) {
		if (placed->chunk.kind != TABLE_SUMMARY)
			continue;
		TRY(skip_if_damaged(reader, placed,
				    decode_activities(reader, &unpacker, &placed->chunk)));
		if (placed->malformed) {
			profile->totals.count = before;
			return NULL;
		}
		TRY(append_rows(reader, profile, TABLE_TOTALS, &unpacker));
	}
	*added = true;
	return NULL;
}

size_t profile_reader_position(const struct profile_reader *reader)
{
	return reader->position;
}

struct profile_damage profile_reader_damage(const struct profile_reader *reader)
{
	return reader->damage;
}
