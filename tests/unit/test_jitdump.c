#include "check.h"
#include "symbols/providers/jit_history.h"

#define CODE 0x7f0000001000

static struct buffer dump;
static struct jit_history history;

static void put(uint64_t value, size_t size)
{
	buffer_put_le(&dump, value, size);
}

static int begin_dump(__attribute__((unused)) void **state)
{
	buffer_put(&dump, "DTiJ\1\0\0\0\50\0\0\0", 12);
	put(62, 4), put(0, 4), put(1, 4), put(0, 8), put(0, 8);
	return 0;
}

static int end_dump(__attribute__((unused)) void **state)
{
	buffer_fini(&dump);
	jit_history_fini(&history);
	history = (struct jit_history){0};
	dump = (struct buffer){0};
	return 0;
}

static void put_head(uint32_t kind, size_t body_size, uint64_t time)
{
	put(kind, 4), put(16 + body_size, 4), put(time, 8);
}

static void put_load(uint64_t time, uint64_t addr, size_t size, const char *name)
{
	put_head(JITDUMP_LOAD, 41 + strlen(name) + size, time);
	put(0, 8), put(addr, 8), put(addr, 8), put(size, 8), put(0, 8);
	buffer_put(&dump, name, strlen(name) + 1);
	while (size--)
		put(0x90, 1);
}

static void put_move(uint64_t time, uint64_t from, uint64_t to)
{
	put_head(JITDUMP_MOVE, 48, time);
	put(0, 8), put(to, 8), put(from, 8), put(to, 8), put(0, 8), put(0, 8);
}

/* Lines 1, 2 and 3, ten bytes apart, each with a file name of four bytes. */
static void put_lines(uint64_t addr, uint64_t shift, const char *file)
{
	put_head(JITDUMP_LINES, 16 + 3 * 21, 0);
	put(addr, 8), put(3, 8);
	for (int i = 0; i < 3; i++) {
		put(addr + shift + 10 * i, 8), put(i + 1, 4), put(0, 4);
		buffer_put(&dump, file, 5);
	}
}

static struct error *read_up_to(size_t size)
{
	struct bytes more =
		bytes_slice(buffer_bytes(&dump), history.bytes_read, size - history.bytes_read);
	return jit_history_read(&history, more, 0);
}

static struct symbol_frame frame_at(uint64_t addr, uint64_t time)
{
	uint32_t piece = jit_history_find(&history, addr, time);
	return piece == NO_INDEX ? (struct symbol_frame){.linkage_name = "none"}
				 : jit_history_describe(&history, piece, addr);
}

#define assert_name(addr, time, name) assert_string_equal(frame_at(addr, time).linkage_name, name)

static void put_story(void)
{
	put_lines(CODE, 0, "a.js");
	put_load(100, CODE, 5000, "large");
	put_head(99, 0, 150); // a kind from the future
	put_load(200, CODE + 100, 10, "small");
	put_move(300, CODE, CODE + 0x10000);
	put_load(400, CODE, 20, "late");
}

static void assert_story(void)
{
	assert_name(CODE, 99, "none");
	assert_name(CODE + 4999, 100, "large");
	assert_name(CODE + 5000, 100, "none");
	assert_name(CODE + 100, 199, "large");
	assert_name(CODE + 100, 200, "small");
	assert_name(CODE, 300, "none");
	assert_name(CODE + 0x10000, 299, "none");
	assert_name(CODE + 0x10000, 300, "large");
	assert_name(CODE, 400, "late");
	assert_int_equal(frame_at(CODE + 0x10000 + 19, 300).line, 2);
	assert_int_equal(frame_at(CODE + 19, 400).line, 0);
}

TEST(each_time_has_its_own_code)
{
	put_story();
	assert_ok(read_up_to(dump.size));
	assert_story();
}

TEST(a_dump_may_grow_by_any_amount)
{
	put_story();
	for (size_t size = JITDUMP_HEADER_SIZE; size <= dump.size; size++)
		assert_ok(read_up_to(size));
	assert_story();
}

TEST(line_addresses_that_are_shifted_for_perf_are_shifted_back)
{
	put_lines(CODE, 64, "a.js");
	put_load(1, CODE, 100, "f");
	assert_ok(read_up_to(dump.size));
	assert_int_equal(frame_at(CODE + 9, 1).line, 1);
	assert_int_equal(frame_at(CODE + 10, 1).line, 2);
}

TEST(a_junk_file_name_is_recovered_or_its_lines_dropped)
{
	put_lines(CODE, 64, "\1\0\0x");
	put_load(1, CODE, 100, "JS:*get x b.js:7:1");
	put_lines(CODE + 100, 64, "\1\0\0x");
	put_load(1, CODE + 100, 100, "anonymous");
	assert_ok(read_up_to(dump.size));

	assert_string_equal(frame_at(CODE + 25, 1).file, "b.js");
	assert_int_equal(frame_at(CODE + 25, 1).line, 3);
	assert_name(CODE + 125, 1, "anonymous");
	assert_null(frame_at(CODE + 125, 1).file);
}

TEST(a_junk_file_name_that_stands_once_is_recovered)
{
	put_head(JITDUMP_LINES, 16 + 21 + 18, 0);
	put(CODE, 8), put(2, 8);
	put(CODE + 64, 8), put(1, 4), put(0, 4), buffer_put(&dump, "\1\0\0x", 5);
	put(CODE + 74, 8), put(2, 4), put(0, 4), buffer_put(&dump, "\xff", 2);
	put_load(1, CODE, 100, "LazyCompile:*f b.js:7");
	assert_ok(read_up_to(dump.size));

	assert_string_equal(frame_at(CODE + 15, 1).file, "b.js");
	assert_int_equal(frame_at(CODE + 15, 1).line, 2);
}

TEST(records_on_another_clock_count_from_when_they_are_read)
{
	const uint64_t calendar_time = UINT64_C(1800000000000000000);

	put_load(calendar_time, CODE, 10, "first");
	put_load(calendar_time, CODE, 10, "second");
	assert_ok(jit_history_read(&history, buffer_bytes(&dump), 500));
	assert_name(CODE, 499, "first");
	assert_name(CODE, 500, "second");
}

TEST(damage_keeps_what_came_before)
{
	put_load(1, CODE, 10, "kept");
	put_head(JITDUMP_LOAD, 0, 2);
	put_load(3, CODE + 10, 10, "after a short record");
	put(0, 8), put(0, 8);
	assert_fails(read_up_to(dump.size), "at byte 214 has an impossible size");
	assert_name(CODE, 5, "kept");
	assert_name(CODE + 10, 5, "after a short record");
}

TEST(foreign_headers_are_refused)
{
	assert_fails(read_up_to(20), "cut short");
	dump.data[4] = 9;
	assert_fails(read_up_to(dump.size), "version 9");
	memcpy(dump.data, (const char[]){'J', 'i', 'T', 'D'}, 4);
	assert_fails(read_up_to(dump.size), "big-endian");
}

#define DUMP_TEST(name) cmocka_unit_test_setup_teardown(name, begin_dump, end_dump)

int main(void)
{
	const struct CMUnitTest tests[] = {
		DUMP_TEST(each_time_has_its_own_code),
		DUMP_TEST(a_dump_may_grow_by_any_amount),
		DUMP_TEST(line_addresses_that_are_shifted_for_perf_are_shifted_back),
		DUMP_TEST(a_junk_file_name_is_recovered_or_its_lines_dropped),
		DUMP_TEST(a_junk_file_name_that_stands_once_is_recovered),
		DUMP_TEST(records_on_another_clock_count_from_when_they_are_read),
		DUMP_TEST(damage_keeps_what_came_before),
		DUMP_TEST(foreign_headers_are_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
