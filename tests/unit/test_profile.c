#include <sys/mman.h>

#include "base/io/file.h"
#include "base/text/text.h"
#include "check.h"
#include "profile/merge.h"
#include "profile/reader.h"
#include "profile/writer.h"
#include "report/text/shorten.h"

enum { FLUSHES = 4, SAMPLES_A_FLUSH = 25 };

struct recording {
	struct profile *profile;
	struct profile_writer *writer;
	int fd;
	struct bytes file;
	uint64_t flushed_sizes[FLUSHES];
};

/* Gives each column of a new row a value of its own, or the last row that it can refer to. */
static void add_any_row(struct profile *profile, enum table_id id, uint64_t seed)
{
	union any_row row = {0};
	const struct table_schema *schema = &table_schemas[id];
	for (size_t i = 0; i < schema->column_count; i++) {
		const struct column *column = &schema->columns[i];
		column_set(column, &row,
			   column->target ? profile_table(profile, column->target)->count - 1
					  : hash_pair(seed, i) & ~(uint64_t)PROFILE_RUN_FINISHED);
	}
	assert_true(table_append(profile_table(profile, id), id, &row));
}

static struct profile_sample sample_number(uint64_t number)
{
	uint32_t row = number / SAMPLES_A_FLUSH;
	return (struct profile_sample){.activity = {.thread = row,
						    .stack = row,
						    .syscall = row,
						    .event = row,
						    .state = number % 3},
				       .time = hash_u64(number),
				       .weight = number * number,
				       .cpu = number % 2 ? NO_INDEX : 7};
}

static int record(void **state)
{
	struct recording *recording = *state = calloc(1, sizeof(*recording));
	recording->fd = memfd_create("profile", 0);
	assert_ok(profile_new(&recording->profile));
	struct profile *profile = recording->profile;
	assert_ok(profile_writer_new(profile, recording->fd, "memory", &recording->writer));
	for (uint32_t flush = 0; flush < FLUSHES; flush++) {
		profile_string name;
		assert_ok(profile_intern_string(profile, (char[]){(char)('a' + flush), 0}, &name));
		for (NUMBERED_TABLES(id))
			add_any_row(profile, id, id * FLUSHES + flush);
		profile->threads.items[0].name = name;
		profile->frames.items[0].location = flush % 2 ? flush : NO_INDEX;
		for (uint32_t i = 0; i < SAMPLES_A_FLUSH; i++) {
			struct profile_sample sample = sample_number(flush * SAMPLES_A_FLUSH + i);
			assert_ok(profile_writer_add_sample(recording->writer, &sample));
		}
		if (flush == FLUSHES - 1)
			vec_last(&profile->runs)->flags |= PROFILE_RUN_FINISHED;
		assert_ok(profile_writer_flush(recording->writer));
		recording->flushed_sizes[flush] = profile_writer_size(recording->writer);
	}
	assert_ok(file_map_fd(recording->fd, "memory", &recording->file));
	return 0;
}

static int discard(void **state)
{
	struct recording *recording = *state;
	file_unmap(&recording->file);
	profile_writer_free(recording->writer);
	profile_free(recording->profile);
	close(recording->fd);
	free(recording);
	return 0;
}

static struct error *check_samples(void *context, struct profile_sample *samples, size_t count)
{
	uint64_t *seen = context;
	for (size_t i = 0; i < count; i++) {
		struct profile_sample expected = sample_number((*seen)++);
		assert_memory_equal(&samples[i], &expected,
				    offsetof(struct profile_sample, cpu) + sizeof(expected.cpu));
	}
	return NULL;
}

static void every_field_and_every_change_survives(void **state)
{
	const struct recording *recording = *state;
	AUTO(profile_free) struct profile *read = NULL;
	AUTO(profile_reader_free) struct profile_reader *reader = NULL;
	assert_ok(profile_reader_new(recording->file, NULL, &read, &reader));
	for (NUMBERED_TABLES(id)) {
		assert_int_equal(profile_table(read, id)->count, FLUSHES);
		assert_memory_equal(profile_table(read, id)->items,
				    profile_table(recording->profile, id)->items,
				    FLUSHES * table_schemas[id].row_size);
	}
	assert_string_equal(profile_text(read, read->threads.items[0].name), "d");
}

static void a_flush_without_news_writes_nothing(void **state)
{
	const struct recording *recording = *state;
	assert_ok(profile_writer_flush(recording->writer));
	assert_int_equal(profile_writer_size(recording->writer), recording->file.size);
}

static void every_prefix_holds_all_that_was_flushed(void **state)
{
	const struct recording *recording = *state;
	for (size_t size = 12, flushed = 0; size <= recording->file.size; size++) {
		AUTO(profile_free) struct profile *read = NULL;
		AUTO(profile_reader_free) struct profile_reader *reader = NULL;
		uint64_t seen = 0;
		assert_ok(profile_reader_new((struct bytes){recording->file.data, size}, NULL,
					     &read, &reader));
		assert_ok(profile_reader_stream(reader, check_samples, &seen));
		flushed += size == recording->flushed_sizes[flushed];
		assert_in_range(seen, flushed * SAMPLES_A_FLUSH, (flushed + 1) * SAMPLES_A_FLUSH);
		assert_int_equal(profile_reader_damage(reader).size, 0);
		assert_int_equal(read->runs.count &&
					 vec_last(&read->runs)->flags & PROFILE_RUN_FINISHED,
				 size == recording->file.size);
	}
}

static void any_changed_byte_is_noticed_and_leaves_tables_that_merge(void **state)
{
	const struct recording *recording = *state;
	SCOPED(buffer_fini) struct buffer copy = {0};
	buffer_put(&copy, recording->file.data, recording->file.size);
	AUTO(profile_free) struct profile *merged = NULL;
	assert_ok(profile_new(&merged));
	for (size_t at = 12; at < copy.size; at += 3) {
		AUTO(profile_free) struct profile *read = NULL;
		AUTO(profile_reader_free) struct profile_reader *reader = NULL;
		SCOPED(profile_renumbering_fini) struct profile_renumbering renumbering = {0};
		copy.data[at] ^= 0x10;
		assert_ok(profile_reader_new(buffer_bytes(&copy), NULL, &read, &reader));
		struct profile_damage damage = profile_reader_damage(reader);
		assert_in_range(at, damage.offset, damage.offset + damage.size - 1);
		assert_ok(profile_merge_tables(merged, read, &renumbering));
		copy.data[at] ^= 0x10;
	}
}

TEST(names_lose_their_least_telling_parts_first)
{
	static const char name[] =
		"app::grid<std::pair<int, long>, 3>::operator<(cell const&) const";
	static const char *const shorter[] = {
		name,
		"app::grid<std::pair<...>, 3>::operator<(cell const&) const",
		"app::grid<std::pair<...>, 3>::operator<(...) const",
		"app::grid<...>::operator<(...) const",
		"...grid<...>::operator<(...) const",
		"...grid<...>::operator<",
		"...operator<",
	};
	for (size_t i = 0; i < COUNT_OF(shorter); i++) {
		char text[sizeof(name)];
		memcpy(text, name, sizeof(name));
		shorten_name(text, strlen(shorter[i]));
		assert_string_equal(text, shorter[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_field_and_every_change_survives),
		cmocka_unit_test(a_flush_without_news_writes_nothing),
		cmocka_unit_test(every_prefix_holds_all_that_was_flushed),
		cmocka_unit_test(any_changed_byte_is_noticed_and_leaves_tables_that_merge),
		cmocka_unit_test(names_lose_their_least_telling_parts_first),
	};
	return cmocka_run_group_tests(tests, record, discard);
}
