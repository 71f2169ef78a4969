/* tests/e2e/profiles/version-1-every-chunk.sonde holds the rows below, in every kind of chunk, and
 * every later release must read just these from it. That file is never written again: for a new
 * version of the format, set SONDE_STORE_PROFILE to the path of a new one. */
#include <fcntl.h>
#include <sys/mman.h>

#include "base/io/file.h"
#include "check.h"
#include "profile/chunk.h"
#include "profile/reader.h"
#include "profile/writer.h"

// clang-format off
#define TEXTS(TEXT) \
	TEXT(COMMAND, "./sim --fast") TEXT(SAMPLER, "copy") TEXT(RECORDER, "sonde 1.0.0") \
	TEXT(ARCH, "x86_64") TEXT(JOB, "job-7") TEXT(CLOCK, "cpu-clock") TEXT(FAULTS, "page-faults") \
	TEXT(USER, "user") TEXT(ALL, "all") TEXT(SIM, "sim") TEXT(HOST, "node3") TEXT(WORKER, "worker") \
	TEXT(PROGRAM, "/example/sim") TEXT(BUILD_ID, "00112233445566778899") TEXT(JIT, "[jit]") \
	TEXT(REASON, "no-map") TEXT(DETAIL, "has no map") TEXT(ADVICE, "write one") TEXT(MAIN, "main") \
	TEXT(SOLVE, "solve") TEXT(MANGLED, "_Z5solvev") TEXT(ALIASES, "solve2\nsolve3") \
	TEXT(UNNAMED, "[jit+0x7000]") TEXT(SOURCE, "/example/sim.cc") TEXT(HEADER, "/example/\xff.h") \
	TEXT(MD5, "0123456789abcdef0123456789abcdef") TEXT(DWARF, "dwarf") TEXT(LOWERED, "rate-lowered") \
	TEXT(SLOWER, "the rate was lowered") TEXT(KEY, "cpu-mhz") TEXT(VALUE, "2600") TEXT(STEP, "step") \
	TEXT(NO_COUNTER, "there is no counter") TEXT(READ, "read") TEXT(FUTEX, "futex")
#define NUMBER_OF(name, text) name,
#define TEXT_OF(name, text) text,
enum { EMPTY, TEXTS(NUMBER_OF) };
static const char *const strings[] = {"", TEXTS(TEXT_OF)};

static const struct profile_run runs[] = {
	{.start_time = 1000, .start_unix_ns = 1700000000123456789, .duration_ns = 90000000,
	 .user_ns = 60000000, .system_ns = 7000000, .unsampled_system_ns = 5000000, .lost_samples = 2,
	 .throttled_samples = 3, .flags = 15, .exit_status = 137, .signal = 9, .command = COMMAND,
	 .sampler = SAMPLER, .recorder = RECORDER, .arch = ARCH, .job = JOB, .job_size = 4},
};
static const struct profile_event events[] = {
	{.name = CLOCK, .domain = USER, .unit = PROFILE_UNIT_NANOSECONDS, .period = 1000000},
	{.name = FAULTS, .domain = ALL, .unit = PROFILE_UNIT_EVENTS, .period = 100},
};
static const struct profile_process processes[] = {
	{.pid = 500, .parent_pid = 400, .rank = 2, .name = SIM, .command_line = COMMAND, .host = HOST,
	 .start_time = 1100, .end_time = 90001000},
	{.pid = 300, .parent_pid = 500, .rank = NO_INDEX, .name = WORKER, .start_time = 1050},
};
static const struct profile_thread threads[] = {
	{.process = 0, .tid = 500, .name = SIM, .start_time = 1100, .end_time = 90001000},
	{.process = 1, .tid = 301, .name = WORKER, .start_time = 1060},
};
static const struct profile_module modules[] = {
	{.path = PROGRAM, .build_id = BUILD_ID, .kind = PROFILE_MODULE_FILE, .process = NO_INDEX,
	 .address_kind = PROFILE_ADDRESS_ELF, .device = 2049, .inode = 77, .size = 16384,
	 .mtime_ns = 1690000000000000000},
	{.path = JIT, .kind = PROFILE_MODULE_ANONYMOUS, .address_kind = PROFILE_ADDRESS_RUNTIME,
	 .process = 1, .symbol_reason = REASON, .symbol_detail = DETAIL, .symbol_advice = ADVICE},
};
static const struct profile_mapping mappings[] = {
	{.process = 0, .module = 0, .start = 0x555555555000, .end = 0x555555557000,
	 .file_offset = 0x1000, .bias = 0x555555554000, .start_time = 1200, .end_time = 90000000},
	{.process = 1, .module = 1, .start = 0x7000, .end = 0x8000, .start_time = 1300},
};
static const struct profile_function functions[] = {
	{.module = 0, .name = MAIN, .file = SOURCE, .line = 20, .address = 0x1100, .source_md5 = MD5},
	{.module = 0, .name = SOLVE, .linkage_name = MANGLED, .file = HEADER, .line = 5,
	 .flags = PROFILE_FUNCTION_FOLDED, .aliases = ALIASES},
	{.module = 1, .name = UNNAMED, .address = 0x7000, .flags = PROFILE_FUNCTION_UNNAMED},
};
static const struct profile_location locations[] = {
	{.function = 0, .file = SOURCE, .line = 24, .caller = NO_INDEX},
	{.function = 1, .file = HEADER, .line = 7, .caller = 0},
	{.function = 2, .caller = NO_INDEX},
};
static const struct profile_frame frames[] = {
	{.module = 0, .address = 0x1133, .origin = FRAME_TABLES, .location = 1, .provider = DWARF,
	 .loop = NO_INDEX},
	{.module = 1, .address = 0x7010, .generation = 3, .origin = FRAME_SAMPLED, .location = 2,
	 .loop = NO_INDEX},
	{.module = 1, .address = UINT64_MAX, .origin = FRAME_FRAME_POINTER, .location = NO_INDEX,
	 .loop = NO_INDEX},
};
static const struct profile_stack stacks[] = {
	{.parent = NO_INDEX, .end = STACK_COMPLETE}, {.parent = 0, .frame = 0}, {.parent = 1, .frame = 1},
	{.parent = NO_INDEX, .end = STACK_CUT_NO_TABLES}, {.parent = 3, .frame = 2},
};
static const struct profile_note notes[] = {
	{.reason = LOWERED, .text = SLOWER, .advice = ADVICE, .share_ppm = 250000},
};
static const struct profile_fact facts[] = {{.key = KEY, .value = VALUE}};
static const struct profile_count counts[] = {
	{.event = 1, .process = 0, .thread = 1, .region = STEP, .entries = 6, .value = 4321,
	 .enabled_ns = 900, .running_ns = 800},
	{.event = 0, .process = NO_INDEX, .thread = NO_INDEX, .unavailable = NO_COUNTER},
};
static const struct profile_mark marks[] = {
	{.thread = 0, .time = 2000, .kind = PROFILE_MARK_REGION_BEGIN, .name = STEP},
	{.thread = 0, .time = 9000000, .kind = PROFILE_MARK_REGION_END, .name = STEP},
	{.thread = 1, .time = 3000, .kind = PROFILE_MARK_PAUSE},
	{.thread = 1, .time = 4000, .kind = PROFILE_MARK_RESUME},
};

/* The samples take turns among these. The summary holds each TURNS times, after the totals. */
enum { TURNS = 16 };
static const struct profile_sample turns[] = {
	{.activity = {.thread = 0, .stack = 1, .syscall = READ, .state = PROFILE_STATE_SYSTEM}, .weight = 1000000,
	 .cpu = 5},
	{.activity = {.thread = 1, .stack = 2, .event = 1}, .weight = 100, .cpu = 0},
	{.activity = {.thread = 0, .stack = 4, .syscall = FUTEX, .state = PROFILE_STATE_BLOCKED}, .weight = 1500000,
	 .cpu = NO_INDEX},
};
static const struct profile_total totals[] = {
	{.activity = {.thread = 1, .stack = 2, .syscall = READ, .state = PROFILE_STATE_SYSTEM}, .samples = 9,
	 .weight = 9000009},
};

static const struct {
	const void *rows;
	uint32_t count;
} tables[TABLE_END] = {
#define ROWS(array) {array, COUNT_OF(array)}
	[TABLE_RUNS] = ROWS(runs), ROWS(events), ROWS(processes), ROWS(threads), ROWS(modules),
	ROWS(mappings), ROWS(functions), ROWS(locations), ROWS(frames), ROWS(stacks), ROWS(notes),
	ROWS(facts), ROWS(counts), ROWS(marks), ROWS(totals),
};
// clang-format on

static struct profile_sample sample_number(uint32_t number)
{
	struct profile_sample sample = turns[number % COUNT_OF(turns)];
	sample.time = 1500000 * (number + 2ULL);
	return sample;
}

/* In two flushes, between which a thread is renamed, a frame gets its symbol and the run ends. */
static void write_profile(int fd)
{
	AUTO(profile_free) struct profile *profile = NULL;
	AUTO(profile_writer_free) struct profile_writer *writer = NULL;
	assert_ok(profile_new(&profile));
	assert_ok(profile_writer_new(profile, fd, "the profile", &writer));
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		assert_ok(profile_intern_string(profile, strings[i], &(profile_string){0}));
	for (NUMBERED_TABLES(id))
		assert_true(table_append_rows(profile_table(profile, id), id, tables[id].rows,
					      tables[id].count));
	profile->runs.items[0].flags = 0;
	profile->threads.items[1].name = SIM;
	profile->frames.items[0].location = NO_INDEX;
	assert_ok(profile_writer_add_total(writer, &totals[0]));
	for (uint32_t i = 0; i < TURNS * COUNT_OF(turns); i++) {
		struct profile_sample sample = sample_number(i);
		assert_ok(profile_writer_add_sample(writer, &sample));
		if (i == 1)
			assert_ok(profile_writer_flush(writer));
	}
	profile->runs.items[0] = runs[0];
	profile->threads.items[1] = threads[1];
	profile->frames.items[0] = frames[0];
	assert_ok(profile_writer_flush(writer));
}

static struct error *check_samples(void *context, struct profile_sample *samples, size_t count)
{
	for (uint32_t *seen = context; count--; samples++) {
		struct profile_sample expected = sample_number((*seen)++);
		assert_memory_equal(samples, &expected,
				    offsetof(struct profile_sample, cpu) + sizeof(expected.cpu));
	}
	return NULL;
}

static void check_content(struct bytes file)
{
	AUTO(profile_free) struct profile *profile = NULL;
	AUTO(profile_reader_free) struct profile_reader *reader = NULL;
	assert_ok(profile_reader_new(file, NULL, &profile, &reader));
	assert_int_equal(profile->strings.count, COUNT_OF(strings));
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		assert_string_equal(profile_text(profile, i), strings[i]);
	for (enum table_id id = TABLE_RUNS; id <= TABLE_TOTALS; id++) {
		assert_int_equal(profile_table(profile, id)->count, tables[id].count);
		assert_memory_equal(profile_table(profile, id)->items, tables[id].rows,
				    tables[id].count * table_schemas[id].row_size);
	}
	uint32_t seen = 0;
	assert_ok(profile_reader_stream(reader, check_samples, &seen));
	assert_int_equal(seen, TURNS * COUNT_OF(turns));

	bool has_summary = false;
	assert_ok(profile_reader_add_summary(reader, profile, &has_summary));
	assert_int_equal(profile->totals.count, COUNT_OF(totals) + COUNT_OF(turns));
	for (size_t i = 0; i < COUNT_OF(turns); i++) {
		struct profile_total sum = {turns[i].activity, TURNS, TURNS * turns[i].weight};
		assert_memory_equal(&profile->totals.items[COUNT_OF(totals) + i], &sum,
				    sizeof(sum));
	}
	assert_int_equal(profile_reader_damage(reader).size, 0);
}

TEST(version_1_has_every_kind_of_chunk_and_reads_as_it_was_written)
{
	SCOPED(file_unmap) struct bytes file = {0};
	assert_ok(file_map(SOURCE_DIR "/tests/e2e/profiles/version-1-every-chunk.sonde", &file));
	uint32_t kinds = 0, flag_sets = 0;
	for (size_t offset = PROFILE_HEADER_SIZE; offset < file.size;) {
		struct chunk chunk;
		assert_int_equal(chunk_next(file, &offset, &chunk), CHUNK_SOUND);
		kinds |= 1U << chunk.kind;
		flag_sets |= 1U << chunk.flags;
	}
	assert_int_equal(kinds, (2U << TABLE_SUMMARY) - (1U << TABLE_STRINGS));
	assert_true(flag_sets & 1U << CHUNK_REQUIRED);
	assert_true(flag_sets & 1U << (CHUNK_REQUIRED | CHUNK_COMPRESSED));
	check_content(file);
}

TEST(the_present_version_holds_the_same)
{
	const char *path = getenv("SONDE_STORE_PROFILE");
	AUTO(close)
	int fd = path ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
		      : memfd_create("profile", MFD_CLOEXEC);
	write_profile(fd);
	SCOPED(file_unmap) struct bytes file = {0};
	assert_ok(file_map_fd(fd, "the profile", &file));
	check_content(file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_present_version_holds_the_same),
		cmocka_unit_test(version_1_has_every_kind_of_chunk_and_reads_as_it_was_written),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
