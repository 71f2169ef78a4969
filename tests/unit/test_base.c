#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/containers/id_map.h"
#include "base/containers/interner.h"
#include "base/io/cursor.h"
#include "base/io/file_map.h"
#include "base/io/file_replace.h"
#include "base/io/input_file.h"
#include "base/parallel.h"
#include "base/text/buffer_text.h"
#include "base/text/escape.h"
#include "base/text/json_quote.h"
#include "base/text/text.h"
#include "check.h"

TEST(errors_gather_context_and_advice)
{
	struct error *err = error_system(ENOENT, "a.out");
	assert_fails(error_advise(error_wrap(err, "opening %d", 1), "build it"),
		     "opening 1: a.out: No such file or directory; build it");
	assert_ok(error_wrap(NULL, "nothing"));
}

TEST(cursor_failure_is_sticky)
{
	struct cursor c = cursor_over((struct bytes){(const uint8_t *)"\1\2\3", 3});
	assert_int_equal(cursor_le16(&c), 0x201);
	assert_int_equal(cursor_le32(&c), 0);
	assert_int_equal(cursor_u8(&c), 0);
	assert_string_equal(cursor_string(&c), "");
	assert_true(c.failed);
	assert_int_equal(cursor_offset(&c), 2);
}

TEST(varints_survive_at_every_width)
{
	for (unsigned shift = 0; shift < 64; shift++) {
		uint64_t value = 1ULL << shift;
		struct buffer buffer = {0};
		buffer_put_uleb(&buffer, value);
		buffer_put_sleb(&buffer, (int64_t)(value - 1));
		buffer_put_sleb(&buffer, (int64_t)-value);
		struct cursor c = cursor_over(buffer_bytes(&buffer));
		assert_int_equal(cursor_uleb(&c), value);
		assert_int_equal(cursor_sleb(&c), value - 1);
		assert_int_equal(cursor_sleb(&c), -value);
		assert_true(!c.failed && !cursor_left(&c));
		buffer_fini(&buffer);
	}
}

TEST(maps_keep_their_keys_as_they_grow)
{
	struct id_map map = {0};
	struct interner interner = {0};
	for (int pass = 0; pass < 2; pass++) {
		for (uint64_t i = 0; i < 5000; i++) {
			assert_int_equal(id_map_get(&map, i << 32), pass ? i : NO_INDEX);
			assert_true(id_map_set(&map, i << 32, i));
			assert_int_equal(interner_add(&interner, &i, sizeof(i)), i);
		}
	}
	assert_int_equal(map.entries.count, 5000);
	id_map_fini(&map);
	interner_fini(&interner);
}

TEST(an_impossible_size_fails_cleanly)
{
	VEC(int) numbers = {0};
	assert_true(vec_push(&numbers, 7));
	assert_false(vec_resize(&numbers, 1ULL << 40));
	assert_int_equal(*vec_last(&numbers), 7);
	vec_fini(&numbers);
	struct arena arena = {0};
	assert_null(arena_calloc(&arena, SIZE_MAX / 2, 4));
}

TEST(escape_sequences_and_bad_utf8_are_shown_as_text)
{
	char shown[64];
	FILE *stream = fmemopen(shown, sizeof(shown), "w");
	escape_write(stream, "é\033[2J\xc2\x9b\xc0\xafz");
	fclose(stream);
	assert_string_equal(shown, "é\\x1b[2J\\xc2\\x9b\\xc0\\xafz");
}

static void count_visit(void *visits, size_t item, unsigned worker)
{
	((int *)visits)[item] += worker < parallel_workers();
}

TEST(what_needs_an_escape_is_found_at_any_place_in_a_long_name)
{
	static const char *const specials[] = {"\"", "\\", "\n", "\x7f", "\xc3", "</", "<!"};
	char name[51] = "";
	for (size_t i = 0; i < COUNT_OF(specials); i++)
		for (size_t at = 0; at + strlen(specials[i]) < sizeof(name); at++) {
			memset(name, '<', sizeof(name) - 1);
			assert_true(json_is_plain(name, strlen(name)));
			memcpy(name + at, specials[i], strlen(specials[i]));
			assert_false(json_is_plain(name, strlen(name)));
		}
}

TEST(parallel_for_visits_each_item_once)
{
	int visits[1000] = {0};
	parallel_for(COUNT_OF(visits), count_visit, visits);
	for (size_t i = 0; i < COUNT_OF(visits); i++)
		assert_int_equal(visits[i], 1);
}

TEST(numbers_of_every_length_read_as_printf_writes_them)
{
	for (uint64_t base = 2; base <= 10; base += 8) {
		for (uint64_t power = 1, step = 0; step < 64; step++, power *= base) {
			SCOPED(buffer_fini) struct buffer written = {0};
			char expected[96];
			snprintf(expected, sizeof(expected),
				 "%" PRIu64 "0x%" PRIx64 "%" PRIu64 "0x%" PRIx64, power - 1,
				 power - 1, power, power);
			for (uint64_t value = power - 1; value != power + 1; value++) {
				buffer_put_decimal(&written, value);
				buffer_put_hex(&written, value);
			}
			assert_string_equal(buffer_text(&written), expected);
		}
	}
}

TEST(an_interrupted_replacement_leaves_no_file_behind)
{
	char folder[] = "/tmp/sonde-replaced-XXXXXX";
	assert_non_null(mkdtemp(folder));
	pid_t child = fork();
	if (child == 0) {
		struct file_replacement replacement = {0};
		signal(SIGTERM, SIG_DFL);
		if (chdir(folder) == 0 && !file_replacement_begin(&replacement, "new"))
			raise(SIGTERM);
		_exit(1);
	}
	int status;
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(WTERMSIG(status), SIGTERM);
	assert_int_equal(rmdir(folder), 0);
}

TEST(a_pipe_is_held_up_to_its_limit_with_what_was_peeked_at)
{
	for (uint64_t limit = 9; limit <= 10; limit++) {
		int ends[2];
		char path[32];
		assert_int_equal(pipe(ends), 0);
		assert_int_equal(write(ends[1], "0123456789", 10), 10);
		close(ends[1]);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", ends[0]);
		SCOPED(input_file_close) struct input_file file = {0};
		SCOPED(file_unmap) struct bytes all = {0};
		assert_ok(input_file_open(&file, path) ?: input_file_peek(&file, 4));
		close(ends[0]);
		struct error *err = input_file_map(&file, limit, &all);
		if (limit < 10) {
			assert_fails(err, "save it as a file");
			continue;
		}
		assert_ok(err);
		assert_string_equal(all.data, "0123456789");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(errors_gather_context_and_advice),
		cmocka_unit_test(cursor_failure_is_sticky),
		cmocka_unit_test(varints_survive_at_every_width),
		cmocka_unit_test(maps_keep_their_keys_as_they_grow),
		cmocka_unit_test(an_impossible_size_fails_cleanly),
		cmocka_unit_test(escape_sequences_and_bad_utf8_are_shown_as_text),
		cmocka_unit_test(what_needs_an_escape_is_found_at_any_place_in_a_long_name),
		cmocka_unit_test(numbers_of_every_length_read_as_printf_writes_them),
		cmocka_unit_test(an_interrupted_replacement_leaves_no_file_behind),
		cmocka_unit_test(a_pipe_is_held_up_to_its_limit_with_what_was_peeked_at),
		cmocka_unit_test(parallel_for_visits_each_item_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
