/* The recorder, on replayed events. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/io/file_map.h"
#include "check.h"
#include "profile/reader.h"
#include "recorder/recorder.h"

// Past the kernel's highest id, so that /proc knows neither.
enum { PARENT = 5000000, CHILD };

static uint32_t module_at(struct address_space *space, uint64_t runtime_addr)
{
	const struct mapping *mapping = address_space_find(space, runtime_addr);
	return mapping ? mapping->module_id : NO_INDEX;
}

TEST(a_mapping_splits_the_one_that_it_lands_in)
{
	struct address_space space;
	address_space_init(&space);
	uint64_t generation = space.generation;
	assert_ok(address_space_map(&space,
				    &(struct mapping){.start = 100, .end = 400, .module_id = 1}));
	assert_int_equal(space.generation, generation);
	assert_ok(address_space_map(&space,
				    &(struct mapping){.start = 200, .end = 300, .module_id = 2}));
	assert_int_not_equal(space.generation, generation);
	const uint64_t expected[][2] = {{99, NO_INDEX}, {199, 1}, {200, 2},
					{299, 2},	{300, 1}, {400, NO_INDEX}};
	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_int_equal(module_at(&space, expected[i][0]), expected[i][1]);
	assert_int_equal(address_space_find(&space, 300)->file_offset, 200);
	address_space_fini(&space);
}

TEST(mappings_in_any_order_cover_each_other_as_in_a_plain_table)
{
	enum { ADDRESSES = 4000 };
	static uint32_t owners[ADDRESSES];
	struct address_space space;
	address_space_init(&space);
	for (uint32_t id = 1; id < 6000; id++) {
		// Downward, then upward, then anywhere.
		uint64_t chance = hash_u64(id), length = id < 2000 ? 1 : 1 + chance % 16;
		uint64_t start = id < 1000   ? 2000 - 2 * id
				 : id < 2000 ? 2 * id
					     : chance / 16 % (ADDRESSES - length);
		assert_ok(address_space_map(
			&space,
			&(struct mapping){.start = start, .end = start + length, .module_id = id}));
		for (uint64_t at = start; at < start + length; at++)
			owners[at] = id;
		for (uint32_t at = 0; id % 100 == 99 && at < ADDRESSES; at++)
			assert_int_equal(module_at(&space, at), owners[at] ?: NO_INDEX);
	}
	address_space_fini(&space);
}

static struct profile *new_profile(void)
{
	struct profile *profile;
	assert_ok(profile_new(&profile));
	assert_true(vec_resize(&profile->runs, 1) && vec_resize(&profile->events, 1));
	return profile;
}

static struct recorder *new_recorder(struct profile *profile, struct profile_writer *writer)
{
	static const struct symbol_settings settings = {0};
	struct recorder *recorder;
	assert_ok(recorder_new(&(struct recorder_options){.symbols = &settings}, &recorder));
	assert_ok(recorder_write_to(recorder, profile, writer));
	return recorder;
}

static void take(struct recorder *recorder, uint32_t pid, struct raw_event event)
{
	event.pid = event.tid = pid;
	assert_ok(recorder_take(recorder, &event));
}

static void map(struct recorder *recorder, uint32_t pid, const char *path)
{
	take(recorder, pid,
	     (struct raw_event){.kind = RAW_MAP,
				.map = {.start = 0x1000, .end = 0x2000, .path = path, .inode = 1}});
}

static const char *module_sampled_in(struct recorder *recorder, const struct profile *profile,
				     uint32_t pid)
{
	take(recorder, pid,
	     (struct raw_event){.kind = RAW_SAMPLE,
				.sample.registers = {.value = {[ARCH_PC] = 0x1800},
						     .known = UNWIND_ALL_REGISTERS}});
	uint32_t frame = profile->stacks.items[vec_last(&profile->totals)->activity.stack].frame;
	return profile_module_name(profile, profile->frames.items[frame].module);
}

TEST(a_replayed_sample_meets_the_mappings_of_its_process_and_moment)
{
	AUTO(profile_free) struct profile *profile = new_profile();
	AUTO(recorder_free) struct recorder *recorder = new_recorder(profile, NULL);
	map(recorder, PARENT, "/absent/a.so");
	take(recorder, CHILD, (struct raw_event){.kind = RAW_FORK, .parent = {PARENT, PARENT}});
	map(recorder, PARENT, "/absent/b.so");
	assert_string_equal(module_sampled_in(recorder, profile, PARENT), "b.so");
	assert_string_equal(module_sampled_in(recorder, profile, CHILD), "a.so");
	take(recorder, CHILD, (struct raw_event){.kind = RAW_EXEC, .name = "next"});
	assert_string_equal(module_sampled_in(recorder, profile, CHILD), "[unmapped]");
}

TEST(a_recording_goes_on_in_another_profile_with_only_what_is_alive)
{
	AUTO(profile_free) struct profile *first = new_profile();
	AUTO(profile_free) struct profile *second = new_profile();
	AUTO(recorder_free) struct recorder *recorder = new_recorder(first, NULL);
	map(recorder, CHILD, "/absent/gone.so");
	take(recorder, PARENT, (struct raw_event){.kind = RAW_EXEC, .name = "stays"});
	map(recorder, PARENT, "/absent/a.so");
	assert_string_equal(module_sampled_in(recorder, first, PARENT), "a.so");
	take(recorder, CHILD, (struct raw_event){.kind = RAW_EXIT, .time = 5});

	assert_ok(recorder_write_to(recorder, second, NULL));
	assert_string_equal(module_sampled_in(recorder, second, PARENT), "a.so");
	assert_int_equal(second->processes.count, 1);
	assert_string_equal(profile_text(second, second->threads.items[0].name), "stays");
	assert_int_equal(second->modules.count, 1);
	assert_int_equal(second->mappings.items[0].start, 0x1000);
	assert_int_equal(first->totals.items[0].samples, 1);
}

static bool is_mapped(const char *name)
{
	SCOPED(buffer_fini) struct buffer maps = {0};
	return strstr(procfs_read(getpid(), "maps", &maps), name);
}

TEST(a_file_that_has_long_been_idle_is_closed_and_can_be_opened_again)
{
	static const char path[] = "/usr/bin/bash";
	struct stat status;
	assert_int_equal(stat(path, &status), 0);
	struct raw_event mapping = {.kind = RAW_MAP,
				    .map = {.start = 0x1000,
					    .end = 0x20000,
					    .path = path,
					    .inode = status.st_ino,
					    .device = status.st_dev}};
	file_guard_mappings(); // or else the file is copied
	struct profile *parts[4] = {new_profile()};
	struct recorder *recorder = new_recorder(parts[0], NULL);
	take(recorder, CHILD, mapping);
	module_sampled_in(recorder, parts[0], CHILD);
	for (size_t i = 1; i < COUNT_OF(parts); i++) {
		assert_true(is_mapped(path));
		if (i == 2)
			take(recorder, CHILD, (struct raw_event){.kind = RAW_EXIT});
		assert_ok(recorder_forget_ended(recorder, i * 100 * NS_PER_SECOND));
		assert_ok(recorder_write_to(recorder, parts[i] = new_profile(), NULL));
	}
	assert_false(is_mapped(path));
	take(recorder, CHILD, mapping);
	module_sampled_in(recorder, parts[3], CHILD);
	assert_true(is_mapped(path));
	recorder_free(recorder);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		profile_free(parts[i]);
}

TEST(a_flush_writes_the_rows_that_the_recorder_has_changed_and_looks_at_no_others)
{
	AUTO(close) int fd = memfd_create("profile", 0);
	AUTO(profile_free) struct profile *profile = new_profile();
	AUTO(profile_writer_free) struct profile_writer *writer = NULL;
	assert_ok(profile_writer_new(profile, fd, "profile", &writer));
	AUTO(recorder_free) struct recorder *recorder = new_recorder(profile, writer);
	map(recorder, PARENT, "/absent/a.so");
	map(recorder, CHILD, "/absent/a.so");
	assert_ok(recorder_flush(recorder));

	uint64_t size = profile_writer_size(writer);
	profile->threads.items[0].end_time = 99;
	assert_ok(recorder_flush(recorder));
	assert_int_equal(profile_writer_size(writer), size);

	take(recorder, CHILD, (struct raw_event){.kind = RAW_EXIT, .time = 7});
	assert_ok(recorder_flush(recorder));
	struct bytes file;
	assert_ok(file_map_fd(fd, "profile", &file));
	AUTO(profile_free) struct profile *stored = NULL;
	struct profile_reader *reader;
	assert_ok(profile_reader_new(file, NULL, &stored, &reader));
	profile_reader_free(reader);
	file_unmap(&file);
	assert_int_equal(stored->threads.items[0].end_time, 0);
	assert_int_equal(stored->threads.items[1].end_time, 7);
	assert_int_equal(stored->processes.items[1].end_time, 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_mapping_splits_the_one_that_it_lands_in),
		cmocka_unit_test(mappings_in_any_order_cover_each_other_as_in_a_plain_table),
		cmocka_unit_test(a_replayed_sample_meets_the_mappings_of_its_process_and_moment),
		cmocka_unit_test(a_recording_goes_on_in_another_profile_with_only_what_is_alive),
		cmocka_unit_test(a_file_that_has_long_been_idle_is_closed_and_can_be_opened_again),
		cmocka_unit_test(
			a_flush_writes_the_rows_that_the_recorder_has_changed_and_looks_at_no_others),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
