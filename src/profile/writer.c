#include "profile/writer.h"

#include "base/containers/sort.h"
#include "base/io/file.h"
#include "profile/chunk.h"
#include "profile/columns.h"
#include "profile/limits.h"

enum {
	STRINGS_CHUNK_SIZE = 1 << 20,
	WRITE_SIZE = 1 << 20,
	SAMPLES_A_SUMMARY_ROW = 2, // with fewer, a summary would save too little
};

struct profile_writer {
	struct profile *profile;
	int fd;
	const char *name;
	uint64_t size;
	uint64_t sample_count;
	bool has_packed, has_summary, failed;

	uint32_t written[TABLE_END];	    // rows of each table that the file has
	struct any_table copies[TABLE_END]; // those rows, where they can change
	VEC(uint32_t) marked[TABLE_END];
	VEC(struct profile_sample) samples;
	VEC(struct profile_total) totals;

	struct buffer rows; // of the chunk in the making
	VEC(uint32_t) numbers;
	struct profile_packer packer;
};

static struct error *write_output(struct profile_writer *writer, struct buffer *output)
{
	if (output->failed)
		return error_no_memory();
	TRY(file_write_all(writer->fd, writer->name, buffer_bytes(output)));
	writer->size += output->size;
	output->size = 0;
	return NULL;
}

struct error *profile_writer_new(struct profile *profile, int fd, const char *name,
				 struct profile_writer **out)
{
	AUTO(profile_writer_free) struct profile_writer *writer = malloc(sizeof(*writer));
	if (!writer)
		return error_no_memory();
	*writer = (struct profile_writer){
		.profile = profile, .fd = fd, .name = name, .written[TABLE_STRINGS] = 1};
	buffer_put(&writer->packer.chunks, PROFILE_MAGIC, PROFILE_MAGIC_SIZE);
	buffer_put_le(&writer->packer.chunks, PROFILE_VERSION, sizeof(uint32_t));
	TRY(write_output(writer, &writer->packer.chunks));
	*out = TAKE(writer);
	return NULL;
}

void profile_writer_free(struct profile_writer *writer)
{
	if (!writer)
		return;
	for (size_t id = 0; id < TABLE_END; id++) {
		vec_fini(&writer->copies[id]);
		vec_fini(&writer->marked[id]);
	}
	vec_fini(&writer->samples);
	vec_fini(&writer->totals);
	vec_fini(&writer->numbers);
	buffer_fini(&writer->rows);
	profile_packer_fini(&writer->packer);
	free(writer);
}

static struct error *end_chunk(struct profile_writer *writer, enum table_id id)
{
	TRY(profile_packer_end_chunk(&writer->packer, id));
	return writer->packer.chunks.size < WRITE_SIZE
		       ? NULL
		       : write_output(writer, &writer->packer.chunks);
}

static struct error *put_strings(struct profile_writer *writer)
{
	uint32_t *next = &writer->written[TABLE_STRINGS], count = writer->profile->strings.count;
	while (*next < count) {
		buffer_put_uleb(&writer->packer.content, *next);
		for (; *next < count && writer->packer.content.size < STRINGS_CHUNK_SIZE; ++*next) {
			const char *text = profile_text(writer->profile, *next);
			buffer_put(&writer->packer.content, text, strnlen(text, PROFILE_MAX_TEXT));
			buffer_put_u8(&writer->packer.content, 0);
		}
		TRY(end_chunk(writer, TABLE_STRINGS));
	}
	return NULL;
}

static struct error *end_rows(struct profile_writer *writer, enum table_id id)
{
	if (!writer->numbers.count)
		return NULL;
	columns_encode(id, writer->rows.data, writer->numbers.items, writer->numbers.count,
		       &writer->packer.content);
	writer->rows.size = writer->numbers.count = 0;
	return end_chunk(writer, id);
}

/* Puts in a row that is new, or that the file has in another form. */
static struct error *put_row(struct profile_writer *writer, enum table_id id, uint32_t number,
			     const void *row)
{
	const struct table_schema *schema = &table_schemas[id];
	buffer_put(&writer->rows, row, schema->row_size);
	if (writer->rows.failed || !vec_push(&writer->numbers, number))
		return error_no_memory();
	if (number < writer->written[id]) {
		memcpy(table_row(&writer->copies[id], id, number), row, schema->row_size);
	} else {
		if (schema->rows_change && !table_append(&writer->copies[id], id, row))
			return error_no_memory();
		writer->written[id]++;
	}
	return writer->numbers.count < CHUNK_MAX_ROWS ? NULL : end_rows(writer, id);
}

static struct error *put_if_changed(struct profile_writer *writer, enum table_id id,
				    uint32_t number)
{
	const void *row = table_row(profile_table(writer->profile, id), id, number);
	// Padding that differs only costs writing a row again.
	bool differs = number >= writer->written[id] ||
		       memcmp(row, table_row(&writer->copies[id], id, number),
			      table_schemas[id].row_size) != 0;
	return differs ? put_row(writer, id, number, row) : NULL;
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static struct error *put_table(struct profile_writer *writer, enum table_id id, bool with_changes)
{
	uint32_t first = with_changes && table_schemas[id].rows_change ? 0 : writer->written[id];
	vec_sort(&writer->marked[id], by_number);
	vec_each(number, &writer->marked[id])
		if (*number < first)
			TRY(put_if_changed(writer, id, *number));
	writer->marked[id].count = 0;
	for (uint32_t i = first; i < profile_table(writer->profile, id)->count; i++)
		TRY(put_if_changed(writer, id, i));
	return end_rows(writer, id);
}

/* Other rows refer to a run, so it goes first; but a file that is cut short must not claim to be
 * finished, so that flag waits for the end of the flush. */
static struct error *put_new_runs(struct profile_writer *writer)
{
	for (uint32_t i = writer->written[TABLE_RUNS]; i < writer->profile->runs.count; i++) {
		struct profile_run run = writer->profile->runs.items[i];
		run.flags &= ~PROFILE_RUN_FINISHED;
		TRY(put_row(writer, TABLE_RUNS, i, &run));
	}
	return end_rows(writer, TABLE_RUNS);
}

/* The totals stand for the samples only if nothing else has gone into either. */
static bool wants_summary(const struct profile_writer *writer)
{
	const struct profile *profile = writer->profile;
	if (writer->has_summary || writer->has_packed || !profile_is_finished(profile) ||
	    writer->sample_count < (uint64_t)profile->totals.count * SAMPLES_A_SUMMARY_ROW)
		return false;
	uint64_t samples = 0;
	vec_each(total, &profile->totals)
		samples += total->samples;
	return samples == writer->sample_count;
}

/* In the order of the stacks, which packs well and lets a reader go through memory in order. */
static struct error *put_summary(struct profile_writer *writer)
{
	const struct profile *profile = writer->profile;
	SCOPED(vec_fini) VEC(uint64_t) order = {0};
	SCOPED(vec_fini) VEC(struct profile_total) rows = {0};
	if (!vec_reserve(&order, profile->totals.count) || !vec_reserve(&rows, CHUNK_MAX_ROWS))
		return error_no_memory();
	for (; order.count < profile->totals.count; order.count++)
		order.items[order.count] =
			(uint64_t)profile->totals.items[order.count].activity.stack << 32 |
			order.count;
	if (!sort_by_key(order.items, order.count, sizeof(*order.items)))
		return error_no_memory();
	vec_each(key, &order) {
		rows.items[rows.count++] = profile->totals.items[(uint32_t)*key];
		if (rows.count < CHUNK_MAX_ROWS && key != vec_last(&order))
			continue;
		TRY(profile_packer_add_totals(&writer->packer, TABLE_SUMMARY, rows.items,
					      rows.count));
		rows.count = 0;
	}
	writer->has_summary = true;
	return NULL;
}

static struct error *put_all(struct profile_writer *writer, bool with_changes,
			     struct buffer *packed)
{
	struct profile_packer *packer = &writer->packer;
	TRY(put_strings(writer));
	for (NUMBERED_TABLES(id))
		TRY(id == TABLE_RUNS ? put_new_runs(writer) : put_table(writer, id, with_changes));
	TRY(profile_packer_add_totals(packer, TABLE_TOTALS, writer->totals.items,
				      writer->totals.count));
	TRY(profile_packer_add_samples(packer, writer->samples.items, writer->samples.count));
	if (with_changes && wants_summary(writer))
		TRY(put_summary(writer));
	TRY(put_table(writer, TABLE_RUNS, with_changes));
	TRY(write_output(writer, &packer->chunks));
	return packed ? write_output(writer, packed) : NULL;
}

static struct error *flush(struct profile_writer *writer, bool with_changes, struct buffer *packed)
{
	struct error *err =
		writer->failed ? error_new(ERROR_OTHER, "%s: an earlier write failed", writer->name)
			       : put_all(writer, with_changes, packed);
	writer->failed = err;
	writer->samples.count = writer->totals.count = 0;
	return err;
}

struct error *profile_writer_flush(struct profile_writer *writer)
{
	return flush(writer, true, NULL);
}

struct error *profile_writer_mark(struct profile_writer *writer, enum table_id table, uint32_t row)
{
	return row >= writer->written[table] || vec_push(&writer->marked[table], row)
		       ? NULL
		       : error_no_memory();
}

struct error *profile_writer_flush_marked(struct profile_writer *writer)
{
	for (uint32_t run = 0; run < writer->profile->runs.count; run++)
		TRY(profile_writer_mark(writer, TABLE_RUNS, run));
	return flush(writer, false, NULL);
}

struct error *profile_writer_add_packed(struct profile_writer *writer,
					struct profile_packer *packer)
{
	writer->has_packed = true;
	return flush(writer, false, &packer->chunks);
}

struct error *profile_writer_add_sample(struct profile_writer *writer,
					const struct profile_sample *sample)
{
	TRY(profile_add_samples(writer->profile, sample, 1));
	writer->sample_count++;
	if (!vec_push(&writer->samples, *sample))
		return error_no_memory();
	return writer->samples.count < CHUNK_MAX_ROWS ? NULL : flush(writer, false, NULL);
}

struct error *profile_writer_add_total(struct profile_writer *writer,
				       const struct profile_total *total)
{
	if (!vec_push(&writer->totals, *total))
		return error_no_memory();
	return writer->totals.count < CHUNK_MAX_ROWS ? NULL : flush(writer, false, NULL);
}

uint64_t profile_writer_size(const struct profile_writer *writer)
{
	return writer->size;
}
