#include "profile/reader.h"

#include "base/io/cursor.h"
#include "profile/chunk_stream.h"
#include "profile/limits.h"
#include "profile/repair.h"

#define KIND_BIT(id) (1U << (id))
#define ACTIVITY_KINDS (KIND_BIT(TABLE_TOTALS) | KIND_BIT(TABLE_SAMPLES) | KIND_BIT(TABLE_SUMMARY))

struct profile_reader {
	struct bytes file;
	VEC(struct placed_chunk) chunks; // of the kinds that we know
	struct thread_totals *packed;	 // or NULL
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
	placed->is_malformed = true;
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
	if (table_is_numbered(id) && (id == TABLE_EVENTS || !continues(table, unpacker))) {
		for (uint32_t i = 0; i < unpacker->count; i++)
			TRY(store_row(reader, profile, id, unpacker->numbers[i],
				      (char *)unpacker->rows + i * row_size));
		return NULL;
	}
	TRY(memory_budget_spend(&reader->allowance, unpacker->count * row_size));
	if (id == TABLE_TOTALS && reader->packed)
		return thread_totals_add(reader->packed, profile, unpacker->rows, unpacker->count);
	return table_append_rows(table, id, unpacker->rows, unpacker->count) ? NULL
									     : error_no_memory();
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

/* One pass over some kinds of chunk. */
struct pass {
	struct profile_reader *reader;
	struct profile *profile; // for all but samples
	sample_visitor *visit;
	void *context;
};

static struct error *decode(void *context, struct profile_unpacker *unpacker,
			    const struct chunk *chunk)
{
	const struct repair *repair = &((const struct pass *)context)->reader->repair;
	if (chunk->kind == TABLE_STRINGS)
		return NULL;
	TRY(profile_unpacker_rows(unpacker, chunk));
	size_t row_size = table_schemas[chunk->kind].row_size;
	for (uint32_t i = 0; !table_is_numbered(chunk->kind) && i < unpacker->count; i++)
		if (!repair_activity(repair, (void *)((char *)unpacker->rows + i * row_size)))
			return malformed();
	return NULL;
}

static struct error *take(void *context, struct placed_chunk *placed,
			  struct profile_unpacker *unpacker, struct error *err)
{
	const struct pass *pass = context;
	struct profile_reader *reader = pass->reader;
	enum table_id id = placed->chunk.kind == TABLE_SUMMARY ? TABLE_TOTALS : placed->chunk.kind;
	reader->position = placed->offset;
	if (!err && id == TABLE_SAMPLES)
		return pass->visit(pass->context, unpacker->rows, unpacker->count);
	if (!err)
		err = id == TABLE_STRINGS
			      ? read_strings(reader, pass->profile, unpacker, &placed->chunk)
			      : store_rows(reader, pass->profile, id, unpacker);
	return skip_if_damaged(reader, placed, err);
}

static struct error *run_pass(struct pass pass, uint32_t kinds)
{
	return chunk_stream_run(&(struct chunk_stream){.chunks = pass.reader->chunks.items,
						       .count = pass.reader->chunks.count,
						       .kinds = kinds,
						       .decode = decode,
						       .take = take,
						       .context = &pass});
}

static struct error *read_kinds(struct profile_reader *reader, struct profile *profile,
				uint32_t kinds)
{
	return run_pass((struct pass){.reader = reader, .profile = profile}, kinds);
}

static struct error *list_chunk(struct profile_reader *reader, const struct placed_chunk *placed)
{
	const struct chunk *chunk = &placed->chunk;
	if (chunk->kind < TABLE_END && table_schemas[chunk->kind].row_size)
		return vec_push(&reader->chunks, *placed) ? NULL : error_no_memory();
	if (!(chunk->flags & CHUNK_REQUIRED))
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
			 "the chunk at offset %zu is of kind %u, which needs a newer Sonde",
			 placed->offset, chunk->kind);
}

static struct error *list_chunks(struct profile_reader *reader)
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
			TRY(list_chunk(reader, &placed));
	}
	return NULL;
}

/* Totals and samples wait for all the tables. */
static struct error *read_tables(struct profile_reader *reader, struct profile *profile)
{
	TRY(list_chunks(reader));
	TRY(read_kinds(reader, profile, ~ACTIVITY_KINDS));
	TRY(repair_tables(profile, reader->damage.size, &reader->repair));
	if (reader->repair.damaged && !reader->damage.size)
		note_damage(reader, PROFILE_HEADER_SIZE, 1);
	TRY(limits_check(profile, &reader->allowance));
	return read_kinds(reader, profile, KIND_BIT(TABLE_TOTALS));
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
	AUTO(profile_reader_free) struct profile_reader *reader = malloc(sizeof(*reader));
	if (!reader)
		return error_no_memory();
	*reader = (struct profile_reader){
		.file = file, .packed = packed, .allowance = memory_budget_of_file(file.size)};
	TRY(read_tables(reader, fresh));
	*profile = TAKE(fresh);
	*out = TAKE(reader);
	return NULL;
}

void profile_reader_free(struct profile_reader *reader)
{
	if (reader)
		vec_fini(&reader->chunks);
	free(reader);
}

struct error *profile_reader_stream(struct profile_reader *reader, sample_visitor *visit,
				    void *context)
{
	return run_pass((struct pass){.reader = reader, .visit = visit, .context = context},
			KIND_BIT(TABLE_SAMPLES));
}

/* The finished flag follows the summary, and so shows that it is all there. */
static bool has_summary(const struct profile_reader *reader, const struct profile *profile)
{
	bool found = false;
	vec_each(placed, &reader->chunks) {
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
	TRY(read_kinds(reader, profile, KIND_BIT(TABLE_SUMMARY)));
	if ((*added = !reader->damage.size))
		return NULL;
	profile->totals.count = 0;
	if (reader->packed)
		thread_totals_fini(reader->packed);
	return read_kinds(reader, profile, KIND_BIT(TABLE_TOTALS));
}

size_t profile_reader_position(const struct profile_reader *reader)
{
	return reader->position;
}

struct profile_damage profile_reader_damage(const struct profile_reader *reader)
{
	return reader->damage;
}
