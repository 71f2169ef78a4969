/* The parts of recording that need no kernel. */
#include "base/clock.h"
#include "check.h"
#include "recorder/recorder.h"
#include "sampling/perf/ring_plan.h"
#include "sampling/ptrace/depth_score.h"

static const uint64_t default_period_ns = NS_PER_SECOND / 997;

static struct ring_plan plan_within_budget(struct ring_needs needs)
{
	struct ring_plan plan = ring_plan_for(&needs);
	assert_true(plan.copy_bytes % 8 == 0 && plan.copy_bytes < plan.idle_ring_bytes);
	assert_true(ring_plan_total(&plan, &needs) <= MIN(needs.budget_bytes, RING_MOST_BYTES));
	return plan;
}

TEST(a_workstation_gets_the_full_copy)
{
	struct ring_plan plan = plan_within_budget(
		(struct ring_needs){2, 2, default_period_ns, (8 << 20) + 2 * (516 << 10), 4096});
	assert_int_equal(plan.busy_ring_bytes, 4 << 20);
	assert_int_equal(plan.copy_bytes, RING_FULL_COPY);
}

TEST(an_unpinned_program_on_256_cpus_stays_within_32_mb)
{
	struct ring_plan plan = plan_within_budget(
		(struct ring_needs){256, 256, default_period_ns, 1ULL << 40, 4096});
	assert_true(plan.busy_ring_bytes >= 8 * plan.copy_bytes);
}

TEST(rings_shrink_with_the_budget_until_none_fit)
{
	for (uint64_t budget = 8 << 20; budget >= 64 << 10; budget /= 2)
		assert_true(plan_within_budget((struct ring_needs){2, 2, 100000, budget, 4096})
				    .copy_bytes);
	assert_int_equal(
		ring_plan_for(&(struct ring_needs){2, 2, 100000, 16 << 10, 4096}).copy_bytes, 0);
}

static bool is_ever_deep(unsigned one_in)
{
	struct depth_score score = {0};
	for (unsigned i = 0; i < 100000; i++)
		if (depth_score_add(&score, i % one_in == 0))
			return true;
	return false;
}

TEST(only_more_than_one_cut_stack_in_a_hundred_is_deep)
{
	assert_false(is_ever_deep(101));
	assert_true(is_ever_deep(90));
}

static uint32_t module_at(struct address_space *space, uint64_t runtime_addr)
{
	const struct mapping *mapping = address_space_find(space, runtime_addr);
	return mapping ? mapping->module_row : NO_INDEX;
}

TEST(a_mapping_splits_the_one_that_it_lands_in)
{
	struct address_space space;
	address_space_init(&space);
	uint64_t generation = space.generation;
	assert_ok(address_space_map(&space, &(struct mapping){100, 400, .module_row = 1}));
	assert_int_equal(space.generation, generation);
	assert_ok(address_space_map(&space, &(struct mapping){200, 300, .module_row = 2}));
	assert_int_not_equal(space.generation, generation);
	const uint64_t expected[][2] = {{99, NO_INDEX}, {199, 1}, {200, 2},
					{299, 2},	{300, 1}, {400, NO_INDEX}};
	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_int_equal(module_at(&space, expected[i][0]), expected[i][1]);
	address_space_fini(&space);
}

static struct raw_event map_of(uint32_t pid, const char *path)
{
	return (struct raw_event){RAW_MAP, pid, pid, .map = {0x1000, 0x2000, 0, path, .inode = 1}};
}

static const char *module_sampled_in(struct recorder *recorder, uint32_t pid)
{
	struct raw_event event = {RAW_SAMPLE, pid, pid,
				  .sample.registers = {{[ARCH_PC] = 0x1800}, UNWIND_ALL_REGISTERS}};
	struct unwind_stack stack;
	struct profile_sample sample;
	assert_ok(recorder_unwind(recorder, &event, &stack));
	assert_ok(recorder_intern(recorder, &event, &stack, &sample));
	const struct profile *profile = recorder_tasks(recorder)->profile;
	uint32_t frame = profile->stacks.items[sample.activity.stack].frame;
	return profile_module_name(profile, profile->frames.items[frame].module);
}

TEST(a_replayed_sample_meets_the_mappings_of_its_process_and_moment)
{
	// Past the kernel's highest id, so that /proc knows neither.
	enum { PARENT = 5000000, CHILD };
	struct profile *profile;
	struct recorder *recorder;
	struct symbol_settings settings = {0};
	assert_ok(profile_new(&profile));
	assert_true(vec_resize(&profile->runs, 1));
	assert_ok(recorder_new(profile, &settings, &recorder));
	const struct raw_event events[] = {
		map_of(PARENT, "/absent/a.so"),
		{RAW_FORK, CHILD, CHILD, .parent = {PARENT, PARENT}},
		map_of(PARENT, "/absent/b.so"),
	};
	for (size_t i = 0; i < COUNT_OF(events); i++)
		assert_ok(recorder_take(recorder, &events[i]));
	assert_string_equal(module_sampled_in(recorder, PARENT), "b.so");
	assert_string_equal(module_sampled_in(recorder, CHILD), "a.so");
	assert_ok(recorder_take(recorder,
				&(struct raw_event){RAW_EXEC, CHILD, CHILD, .name = "next"}));
	assert_string_equal(module_sampled_in(recorder, CHILD), "[unmapped]");
	recorder_free(recorder);
	profile_free(profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_workstation_gets_the_full_copy),
		cmocka_unit_test(an_unpinned_program_on_256_cpus_stays_within_32_mb),
		cmocka_unit_test(rings_shrink_with_the_budget_until_none_fit),
		cmocka_unit_test(only_more_than_one_cut_stack_in_a_hundred_is_deep),
		cmocka_unit_test(a_mapping_splits_the_one_that_it_lands_in),
		cmocka_unit_test(a_replayed_sample_meets_the_mappings_of_its_process_and_moment),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
