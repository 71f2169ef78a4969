/* What must hold of every profile, on random ones from fixed seeds. */
#include <stdio.h>
#include <sys/mman.h>

#include "analysis/calls/arcs.h"
#include "analysis/view_totals.h"
#include "base/io/file.h"
#include "check.h"
#include "load/load.h"
#include "load/merger.h"
#include "profile/chunk.h"
#include "profile/writer.h"

enum { SEEDS = 25, MOST_DEPTH = 12, PERIOD = 1000 };

static uint64_t draws;

static uint32_t draw(uint32_t below)
{
	return hash_u64(hash_u64(++draws)) % below;
}

/* One of a few, so that different profiles share some. */
static profile_string draw_name(struct profile *profile, const char *stem, uint32_t choices)
{
	char name[40];
	snprintf(name, sizeof(name), "%s%u", stem, draw(choices));
	profile_string string;
	assert_ok(profile_intern_string(profile, name, &string));
	return string;
}

/* Profiles disagree about the few addresses, as they do when one lacks a debug file. */
static uint32_t draw_frame(struct profile *profile)
{
	uint32_t module = draw(profile->modules.count), frame;
	assert_ok(profile_intern_frame(profile, module, draw(9), 0, FRAME_TABLES, &frame));
	uint32_t *innermost = &profile->frames.items[frame].location;
	for (uint32_t links = *innermost == NO_INDEX ? 1 + draw(3) : 0; links--;) {
		struct profile_function function = {.module = module, draw_name(profile, "f", 6)};
		struct profile_location location = {.file = draw_name(profile, "file", 2),
						    .line = draw(4),
						    .caller = *innermost};
		assert_ok(profile_intern_function(profile, &function, &location.function));
		assert_ok(profile_intern_location(profile, &location, innermost));
	}
	return frame;
}

static struct profile_activity draw_activity(struct profile *profile)
{
	if (!profile->threads.count || !draw(20))
		assert_true(
			vec_push(&profile->threads, (struct profile_thread){.tid = draw(99999)}));
	struct profile_activity activity = {.thread = draw(profile->threads.count),
					    .state = draw(8) % 6 / 2};
	if (activity.state != PROFILE_STATE_RUNNING)
		activity.syscall = draw_name(profile, "call", 2);
	assert_ok(profile_intern_root(profile, draw(3), &activity.stack));
	for (uint32_t depth = draw(MOST_DEPTH); depth--;)
		assert_ok(profile_intern_call(profile, activity.stack, draw_frame(profile),
					      &activity.stack));
	return activity;
}

static void draw_program(struct profile *profile)
{
	assert_true(vec_push(&profile->runs, (struct profile_run){0}));
	assert_true(vec_push(
		&profile->events,
		(struct profile_event){.name = draw_name(profile, "e", 1), .period = PERIOD}));
	assert_true(vec_push(&profile->processes, (struct profile_process){.rank = draw(3)}));
	for (uint32_t modules = 1 + draw(3); modules--;)
		assert_true(vec_push(&profile->modules,
				     (struct profile_module){.path = draw_name(profile, "[m]", 9),
							     .kind = PROFILE_MODULE_UNKNOWN,
							     .process = NO_INDEX}));
}

/* A file in memory. */
struct recording {
	int fd;
	char path[32];
	struct profile *profile;
	VEC(struct profile_sample) samples;
};

static void recording_init(struct recording *recording)
{
	*recording = (struct recording){.fd = memfd_create("profile", MFD_CLOEXEC)};
	snprintf(recording->path, sizeof(recording->path), "/proc/self/fd/%d", recording->fd);
}

static void recording_fini(struct recording *recording)
{
	close(recording->fd);
	profile_free(recording->profile);
	vec_fini(&recording->samples);
}

static void record(struct recording *recording, uint32_t samples)
{
	recording_init(recording);
	AUTO(profile_writer_free) struct profile_writer *writer = NULL;
	assert_ok(profile_new(&recording->profile));
	assert_ok(profile_writer_new(recording->profile, recording->fd, "memory", &writer));
	draw_program(recording->profile);
	struct profile_sample sample = {.activity = draw_activity(recording->profile)};
	for (uint32_t i = 0; i < samples; i++) {
		if (i < 200 && draw(2))
			sample.activity = draw_activity(recording->profile);
		sample.time = hash_u64(++draws) >> draw(64);
		sample.weight = draw(2) ? PERIOD : 1 + (hash_u64(++draws) >> (24 + draw(40)));
		sample.cpu = draw(4) - 1;
		assert_true(vec_push(&recording->samples, sample));
		assert_ok(profile_writer_add_sample(writer, &sample));
		if (i < 200 && !draw(30))
			assert_ok(profile_writer_flush(writer));
	}
	recording->profile->runs.items[0].flags = draw(4) ? PROFILE_RUN_FINISHED : 0;
	assert_ok(profile_writer_flush(writer));
}

struct replay {
	const struct recording *recording;
	uint32_t seen;
};

static struct error *check_samples(void *context, struct profile_sample *samples, size_t count)
{
	for (struct replay *replay = context; count--; samples++) {
		assert_true(replay->seen < replay->recording->samples.count);
		assert_memory_equal(samples, &replay->recording->samples.items[replay->seen++],
				    offsetof(struct profile_sample, cpu) + sizeof(samples->cpu));
	}
	return NULL;
}

/* Checks that the bytes hold a beginning of each table and of the samples, and counts those. */
static uint32_t read_beginning(const struct recording *recording, struct bytes file, bool is_all)
{
	AUTO(profile_free) struct profile *read = NULL;
	AUTO(profile_reader_free) struct profile_reader *reader = NULL;
	assert_ok(profile_reader_new(file, NULL, &read, &reader));
	for (uint32_t i = 0; i < read->strings.count; i++)
		assert_string_equal(profile_text(read, i), profile_text(recording->profile, i));
	for (NUMBERED_TABLES(id)) {
		const struct any_table *got = profile_table(read, id);
		const struct any_table *all = profile_table(recording->profile, id);
		assert_in_range(got->count, is_all ? all->count : 0, all->count);
		if (got->count && (is_all || id != TABLE_RUNS))
			assert_memory_equal(got->items, all->items,
					    got->count * table_schemas[id].row_size);
	}
	struct replay replay = {.recording = recording};
	assert_ok(profile_reader_stream(reader, check_samples, &replay));
	assert_int_equal(profile_reader_damage(reader).size, 0);
	return replay.seen;
}

TEST(a_profile_survives_writing_and_reading)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		draws = seed << 32;
		SCOPED(recording_fini) struct recording recording;
		// The first is large enough to be read on several threads.
		record(&recording,
		       seed ? draw(2 * CHUNK_MAX_ROWS) >> draw(12) : 30 * CHUNK_MAX_ROWS);
		SCOPED(file_unmap) struct bytes file = {0};
		assert_ok(file_map(recording.path, &file));
		assert_true(seed || file.size > 4 << 20);
		assert_int_equal(read_beginning(&recording, file, true), recording.samples.count);
	}
}

TEST(every_prefix_reads_as_a_beginning_of_the_profile)
{
	for (uint64_t seed = 0; seed < 3; seed++) {
		draws = seed << 32;
		SCOPED(recording_fini) struct recording recording;
		record(&recording, 40);
		SCOPED(file_unmap) struct bytes file = {0};
		assert_ok(file_map(recording.path, &file));
		uint32_t before = 0;
		for (size_t size = PROFILE_HEADER_SIZE; size <= file.size; size++) {
			uint32_t seen =
				read_beginning(&recording, bytes_slice(file, 0, size), false);
			assert_true(seen >= before);
			before = seen;
		}
		assert_int_equal(before, recording.samples.count);
	}
}

static void merge(struct recording *out, const char *first, const char *second, bool has_timeline)
{
	recording_init(out);
	struct input inputs[] = {{.path = first}, {.path = second}};
	assert_ok(merger_write(inputs, COUNT_OF(inputs), has_timeline, out->fd, "memory"));
	input_close(&inputs[0]);
	input_close(&inputs[1]);
}

static uint64_t add_text(const struct profile *profile, uint64_t hash, profile_string string)
{
	return hash_pair(hash, hash_text(profile_text(profile, string)));
}

/* Of all that a view can show of an activity, and of no row's number. */
static uint64_t hash_meaning(const struct profile *profile, struct profile_activity activity)
{
	const struct profile_thread *thread = &profile->threads.items[activity.thread];
	const struct profile_process *process = &profile->processes.items[thread->process];
	uint64_t hash = hash_pair(hash_pair(thread->tid, process->run), process->rank);
	struct profile_stack stack = profile->stacks.items[activity.stack];
	for (; stack.parent != NO_INDEX; stack = profile->stacks.items[stack.parent]) {
		const struct profile_frame *frame = &profile->frames.items[stack.frame];
		hash = add_text(profile, hash + frame->address,
				profile->modules.items[frame->module].path);
		for (uint32_t at = frame->location; at != NO_INDEX;) {
			struct profile_location location = profile->locations.items[at];
			hash = add_text(profile, hash + location.line, location.file);
			hash = add_text(profile, hash, profile_function_at(profile, at)->name);
			at = location.caller;
		}
	}
	return hash_pair(hash, stack.end);
}

static uint64_t digest_total(const struct profile *profile, struct profile_total total)
{
	return hash_meaning(profile, total.activity) * (total.weight + (total.samples << 48));
}

/* Of each thread's totals, and of the profile's own as if one thread had them all. */
static uint64_t digest_loaded(const struct load_request *request)
{
	AUTO(loaded_free) struct loaded *loaded = NULL;
	assert_ok(load_profiles(request, &loaded));
	const struct view *view = loaded_view(loaded);
	uint64_t by_thread = 0, summed = 0;
	view_each_total(total, view)
		by_thread += digest_total(view->profile, *total);
	vec_each(total, &view->profile->totals) {
		struct profile_total own = *total;
		own.activity.thread = 0;
		summed += digest_total(view->profile, own);
	}
	return hash_pair(by_thread, summed);
}

static uint64_t digest_of(char *const *paths, size_t count)
{
	return digest_loaded(&(struct load_request){
		.operands = paths, .operand_count = count, .filter = &(struct filter){0}});
}

TEST(summing_over_threads_changes_no_total)
{
	for (uint64_t seed = 0; seed < 4 * SEEDS; seed++) {
		draws = seed << 32;
		SCOPED(recording_fini) struct recording a, b, c;
		record(&a, 1 + draw(60));
		record(&b, 1 + draw(2000));
		record(&c, 1 + draw(60));
		const char *function[] = {"f1"}, *ranks[] = {"0,2"};
		struct filter filter = {.no_inlines = draw(2),
					.fold_recursion = draw(2),
					.may_match_nothing = true};
		filter.hide = (filter_list){.items = function, .count = !draw(3)};
		filter.focus = (filter_list){.items = function, .count = !draw(3)};
		filter.ranks = (filter_list){.items = ranks, .count = !draw(3)};
		struct load_request request = {.operands = (char *[]){a.path, b.path, c.path},
					       .operand_count = 1 + draw(3),
					       .filter = &filter};
		uint64_t plain = digest_loaded(&request);
		request.sums_threads = true;
		assert_int_equal(digest_loaded(&request), plain);
	}
}

TEST(merging_is_associative_and_shows_what_the_originals_do)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		draws = seed << 32;
		SCOPED(recording_fini) struct recording a, b, c, ab, bc, ab_c, a_bc;
		record(&a, 1 + draw(60));
		record(&b, 1 + draw(60));
		record(&c, 1 + draw(60));
		merge(&ab, a.path, b.path, draw(2));
		merge(&bc, b.path, c.path, draw(2));
		merge(&ab_c, ab.path, c.path, draw(2));
		merge(&a_bc, a.path, bc.path, draw(2));
		uint64_t digest = digest_of((char *[]){a.path, b.path, c.path}, 3);
		assert_int_not_equal(digest_of((char *[]){ab.path}, 1), digest);
		assert_int_equal(digest_of((char *[]){ab_c.path}, 1), digest);
		assert_int_equal(digest_of((char *[]){a_bc.path}, 1), digest);
	}
}

static void check_rows(const struct view *view, enum group_by by, struct cost whole)
{
	SCOPED(flat_fini) struct flat flat = {0};
	assert_ok(flat_init(&flat, view, by));
	struct cost selves = {0};
	vec_each(row, &flat.rows) {
		cost_add(&selves, row->self);
		assert_in_range(row->total.weight, row->self.weight, whole.weight);
	}
	assert_memory_equal(&selves, &whole, sizeof(whole));
	if (!group_by_is_code(by))
		return;

	SCOPED(flat_fini) struct flat of_graph = {0};
	SCOPED(arcs_fini) struct arcs arcs = {0};
	assert_ok(arcs_init(&arcs, &of_graph, view, by));
	vec_each(row, &flat.rows) {
		uint64_t self = 0, total = 0;
		for (uint32_t i = arcs.first_in[row->group]; i < arcs.first_in[row->group + 1];
		     i++) {
			const struct arc *arc = &arcs.list.items[i];
			assert_in_range(arc->total.weight, arc->entering.weight, row->total.weight);
			self += arc->entering_self;
			total += arc->entering.weight;
		}
		assert_int_equal(self, row->self.weight);
		assert_int_equal(total, row->total.weight);
	}
}

TEST(self_costs_sum_to_the_whole_and_arcs_to_their_function)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		draws = seed << 32;
		SCOPED(recording_fini) struct recording recording;
		record(&recording, 1 + draw(400));
		struct cost whole = {0};
		vec_each(sample, &recording.samples)
			cost_add(&whole, cost_of(&(struct profile_total){sample->activity, 1,
									 sample->weight}));
		struct filter filter = {
			.hide = {.items = (const char *[]){"f1"}, .count = seed % 2},
			.no_inlines = seed % 3 == 0,
			.fold_recursion = seed % 5 < 2};
		AUTO(loaded_free) struct loaded *loaded = NULL;
		assert_ok(
			load_profiles(&(struct load_request){.operands = (char *[]){recording.path},
							     .operand_count = 1,
							     .filter = &filter},
				      &loaded));
		for (enum group_by by = 0; by <= GROUP_BY_RANK; by++)
			check_rows(loaded_view(loaded), by, whole);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_profile_survives_writing_and_reading),
		cmocka_unit_test(every_prefix_reads_as_a_beginning_of_the_profile),
		cmocka_unit_test(summing_over_threads_changes_no_total),
		cmocka_unit_test(merging_is_associative_and_shows_what_the_originals_do),
		cmocka_unit_test(self_costs_sum_to_the_whole_and_arcs_to_their_function),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
