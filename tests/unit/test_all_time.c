/* The time that a clock's samples leave out, and its callers, on replayed events. */
#include <unistd.h>

#include "base/clock.h"
#include "check.h"
#include "recorder/time_ledger.h"
#include "sampling/perf/cpu_time.h"

// No such threads can exist, so /proc has nothing to add.
enum { PARENT = 1 << 30, CHILD, MS = 1000000 };

struct sums {
	int64_t of_state[PROFILE_STATE_COUNT];
	uint64_t of_stack[4];
	uint64_t earliest_unknown;
};

static struct error *sum_event(void *context, const struct raw_event *event)
{
	((struct sums *)context)->of_state[event->sample.state] +=
		(int64_t)event->sample.weight *
		(event->sample.weight_kind == RAW_WEIGHT_EXCESS ? -1 : 1);
	return NULL;
}

static struct cpu_time time_into(struct sums *sums)
{
	return (struct cpu_time){
		.sink = {sum_event, sums}, .period_ns = MS, .missed_state = PROFILE_STATE_KERNEL};
}

static void happen(struct cpu_time *time, double ms, struct raw_event event)
{
	event.pid = PARENT;
	event.tid = event.tid ?: CHILD;
	event.time = (uint64_t)(ms * MS);
	assert_ok(cpu_time_take(time, &event));
}

static void switch_at(struct cpu_time *time, double ms, enum raw_switch change, uint32_t cpu)
{
	happen(time, ms, (struct raw_event){.kind = RAW_SWITCH, .change = change, .cpu = cpu});
}

static void tick_at(struct cpu_time *time, double ms, uint32_t cpu)
{
	struct raw_event tick = raw_time(PARENT, CHILD, (uint64_t)(ms * MS), 0, MS);
	tick.sample.cpu = cpu;
	assert_ok(cpu_time_take_tick(time, &tick, false));
	assert_int_equal(tick.sample.weight, MS);
}

TEST(ticks_that_do_not_come_were_in_the_kernel_and_the_last_part_was_not_sampled)
{
	struct sums sums = {0};
	SCOPED(cpu_time_fini) struct cpu_time time = time_into(&sums);
	switch_at(&time, 10, RAW_SWITCH_IN, 0);
	tick_at(&time, 11, 0);
	tick_at(&time, 15, 0);
	switch_at(&time, 15.5, RAW_SWITCH_BLOCKED, 0);
	// The other CPU has a timer of its own, which starts from the beginning.
	switch_at(&time, 20, RAW_SWITCH_IN, 1);
	tick_at(&time, 21, 1);
	switch_at(&time, 21.25, RAW_SWITCH_PREEMPTED, 1);
	switch_at(&time, 30.25, RAW_SWITCH_IN, 0);
	tick_at(&time, 30.75, 0);
	happen(&time, 31, (struct raw_event){.kind = RAW_EXIT});
	assert_int_equal(sums.of_state[PROFILE_STATE_KERNEL], 3 * MS);
	assert_int_equal(sums.of_state[PROFILE_STATE_NOT_SAMPLED], MS / 2);
	assert_int_equal(sums.of_state[PROFILE_STATE_RUNNABLE], 9 * MS);
}

TEST(lost_and_throttled_ticks_are_not_the_kernels_time)
{
	struct sums sums = {0};
	SCOPED(cpu_time_fini) struct cpu_time time = time_into(&sums);
	switch_at(&time, 10, RAW_SWITCH_IN, 0);
	happen(&time, 10, (struct raw_event){.kind = RAW_THROTTLED});
	tick_at(&time, 15, 0);
	happen(&time, 15, (struct raw_event){.kind = RAW_LOST, .lost.are_samples = true});
	assert_ok(cpu_time_advance(&time, 90 * MS));
	tick_at(&time, 100, 0);
	assert_int_equal(sums.of_state[PROFILE_STATE_KERNEL], 0);
	assert_int_equal(sums.of_state[PROFILE_STATE_NOT_SAMPLED], 4 * MS);
}

TEST(our_own_preemption_is_not_the_programs_wait)
{
	struct sums sums = {0};
	SCOPED(cpu_time_fini) struct cpu_time time = time_into(&sums);
	for (int ms = 1; ms < 100; ms++) {
		switch_at(&time, ms, RAW_SWITCH_IN, 0);
		happen(&time, ms + 0.75,
		       (struct raw_event){.kind = RAW_SWITCH,
					  .change = RAW_SWITCH_PREEMPTED,
					  .is_our_doing = true});
	}
	assert_int_equal(sums.of_state[PROFILE_STATE_RUNNABLE], 0);
}

TEST(a_thread_that_may_be_running_counts_only_once_a_record_says_so)
{
	struct sums sums = {0};
	SCOPED(cpu_time_fini) struct cpu_time time = time_into(&sums);
	struct raw_event event = {.kind = RAW_SWITCH, .pid = getpid(), .tid = getpid()};
	assert_ok(cpu_time_follow(&time, event.pid, event.tid));
	event.time = clock_now() + 50 * (uint64_t)MS;
	assert_ok(cpu_time_advance(&time, event.time));
	assert_ok(cpu_time_take(&time, &event));
	assert_int_equal(sums.of_state[PROFILE_STATE_KERNEL], 0);
	assert_true(sums.of_state[PROFILE_STATE_RUNNABLE] >= 50 * (int64_t)MS);
}

struct books {
	struct profile *profile;
	struct time_ledger ledger;
	struct sums sums;
	uint64_t now;
};

static struct error *sum_sample(void *context, const struct profile_sample *sample)
{
	struct sums *sums = context;
	sums->of_state[sample->activity.state] += (int64_t)sample->weight;
	sums->of_stack[sample->activity.stack] += sample->weight;
	if (sample->activity.state == PROFILE_STATE_KERNEL)
		sums->earliest_unknown = MIN(sums->earliest_unknown ?: UINT64_MAX, sample->time);
	return NULL;
}

static int open_books(void **state)
{
	struct books *books = *state = calloc(1, sizeof(*books));
	assert_ok(profile_new(&books->profile));
	assert_true(vec_resize(&books->profile->threads, 2) &&
		    vec_push(&books->profile->events, (struct profile_event){.period = MS}));
	return 0;
}

static int close_books(void **state)
{
	struct books *books = *state;
	time_ledger_fini(&books->ledger);
	profile_free(books->profile);
	free(books);
	return 0;
}

static struct ledger_output output_of(struct books *books)
{
	return (struct ledger_output){books->profile, sum_sample, &books->sums};
}

/* An estimate has a stack, which is not 0. */
static void enter(struct books *books, uint32_t thread, enum raw_weight kind, uint32_t stack,
		  int ms)
{
	struct profile_sample sample = {
		.activity = {.thread = thread,
			     .stack = stack,
			     .state = stack ? PROFILE_STATE_SYSTEM : PROFILE_STATE_KERNEL},
		.time = books->now += MS / 10,
		.weight = (uint64_t)ms * MS};
	assert_ok(time_ledger_add(&books->ledger, &sample, kind, output_of(books)));
}

static void enter_ticks(struct books *books, uint32_t thread, int count)
{
	while (count--)
		enter(books, thread, RAW_WEIGHT_MEASURED, 0, 1);
}

static void estimates_divide_the_measured_time_and_never_add_to_it(void **state)
{
	struct books *books = *state;
	for (int i = 0; i < 10; i++) {
		enter_ticks(books, 0, 6);
		enter(books, 0, RAW_WEIGHT_ESTIMATED, 1, 8);
		enter(books, 0, RAW_WEIGHT_ESTIMATED, 2, 4);
	}
	assert_ok(time_ledger_settle(&books->ledger, output_of(books)));
	assert_in_range(books->sums.of_stack[1], 40 * MS - 20, 40 * MS + 20);
	assert_int_equal(books->sums.of_state[PROFILE_STATE_SYSTEM], 60 * MS);
	assert_int_equal(books->sums.of_state[PROFILE_STATE_KERNEL], 0);
}

static void time_beyond_the_noise_of_the_estimates_stays_unknown_and_in_its_place(void **state)
{
	struct books *books = *state;
	for (int i = 0; i < 100; i++) {
		enter_ticks(books, 0, 5);
		enter(books, 0, RAW_WEIGHT_ESTIMATED, 1, 5);
	}
	uint64_t second_phase_at = books->now;
	enter_ticks(books, 0, 500);
	assert_ok(time_ledger_settle(&books->ledger, output_of(books)));
	// Two deviations of a hundred estimates are twenty more.
	assert_in_range(books->sums.of_stack[1], 600 * MS - 20, 600 * MS);
	assert_int_equal(books->sums.of_stack[0] + books->sums.of_stack[1], 1000 * MS);
	assert_true(books->sums.earliest_unknown > second_phase_at);
}

static void a_rare_estimate_serves_its_own_thread_later_and_no_other(void **state)
{
	struct books *books = *state;
	enter(books, 0, RAW_WEIGHT_ESTIMATED, 1, 10);
	for (int flush = 0; flush < 3; flush++) {
		enter_ticks(books, 0, 2);
		enter_ticks(books, 1, 7);
		assert_ok(time_ledger_settle(&books->ledger, output_of(books)));
	}
	assert_int_equal(books->sums.of_stack[1], 6 * MS);
	assert_int_equal(books->sums.of_state[PROFILE_STATE_KERNEL], 21 * MS);
}

static void one_threads_excess_cancels_anothers_lack(void **state)
{
	struct books *books = *state;
	enter_ticks(books, 0, 10);
	enter_ticks(books, 1, 1);
	enter(books, 1, RAW_WEIGHT_EXCESS, 0, 8);
	assert_ok(time_ledger_settle(&books->ledger, output_of(books)));
	assert_int_equal(books->sums.of_state[PROFILE_STATE_KERNEL], 3 * MS);
}

#define WITH_BOOKS(test) cmocka_unit_test_setup_teardown(test, open_books, close_books)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			ticks_that_do_not_come_were_in_the_kernel_and_the_last_part_was_not_sampled),
		cmocka_unit_test(lost_and_throttled_ticks_are_not_the_kernels_time),
		cmocka_unit_test(our_own_preemption_is_not_the_programs_wait),
		cmocka_unit_test(a_thread_that_may_be_running_counts_only_once_a_record_says_so),
		WITH_BOOKS(estimates_divide_the_measured_time_and_never_add_to_it),
		WITH_BOOKS(time_beyond_the_noise_of_the_estimates_stays_unknown_and_in_its_place),
		WITH_BOOKS(a_rare_estimate_serves_its_own_thread_later_and_no_other),
		WITH_BOOKS(one_threads_excess_cancels_anothers_lack),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
