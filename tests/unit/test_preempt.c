/* The proof of a live read, and what becomes of the weight of samples that were not read. */
#include "base/clock.h"
#include "check.h"
#include "sampling/perf/deep_stacks.h"
#include "sampling/perf/preempt.h"

enum { TID = 7, WEIGHT = 10, SHALLOW = 1, SCRIPT, CALLER_A, CALLER_B, PLACES };

static const struct raw_event sample = {.kind = RAW_SAMPLE, .tid = 1};

static struct raw_event preempted_at(uint64_t time)
{
	return (struct raw_event){
		.kind = RAW_SWITCH, .tid = 1, .time = time, .change = RAW_SWITCH_PREEMPTED};
}

TEST(only_a_preemption_of_the_same_thread_by_this_wake_up_counts)
{
	struct wake_history history = {0};
	struct wake_up wake_up = {.time = 60};
	struct raw_event prompt = preempted_at(50), later = preempted_at(70);
	struct raw_event other = prompt, blocked = prompt;
	other.tid++;
	blocked.change = RAW_SWITCH_BLOCKED;
	assert_true(preempt_followed_at_once(&sample, &prompt, wake_up, &history));
	assert_false(preempt_followed_at_once(&sample, &later, wake_up, &history));
	assert_false(preempt_followed_at_once(&sample, &other, wake_up, &history));
	assert_false(preempt_followed_at_once(&sample, &blocked, wake_up, &history));
}

static bool is_prompt(struct wake_history *history, uint64_t wait_ns)
{
	struct raw_event next = preempted_at(20000 + wait_ns);
	return preempt_followed_at_once(&sample, &next, (struct wake_up){90000, wait_ns}, history);
}

TEST(a_reader_that_waited_counts_only_on_a_kernel_where_it_always_does)
{
	struct wake_history history = {0};
	for (int round = 0; round < 10; round++) {
		assert_true(is_prompt(&history, 0));
		assert_false(is_prompt(&history, 2000));
		for (int late = 0; late < 10; late++)
			assert_false(is_prompt(&history, 20000));
	}
	for (int round = 0; round < 3; round++)
		assert_false(is_prompt(&history, 2000));
	assert_true(is_prompt(&history, 2000));
	assert_false(is_prompt(&history, 20000));
}

struct run {
	struct deep_stacks deep;
	uint64_t now;
	uint64_t whole[PLACES], cut; // weights, the first by the outermost frame
	size_t longest_cut;
};

static struct error *add_up(void *context, const struct raw_event *event)
{
	struct run *run = context;
	const struct unwind_stack *stack = event->kind == RAW_SAMPLE ? event->sample.stack : NULL;
	if (stack && stack->end == STACK_COMPLETE) {
		run->whole[stack->frames[stack->count - 1].runtime_addr] += event->sample.weight;
	} else if (stack) {
		run->cut += event->sample.weight;
		run->longest_cut = MAX(run->longest_cut, stack->count);
	}
	return NULL;
}

static int begin_run(void **state)
{
	struct run *run = *state = calloc(1, sizeof(*run));
	run->deep.sink = (struct raw_sink){add_up, run};
	run->now = NS_PER_SECOND;
	return 0;
}

static int end_run(void **state)
{
	deep_stacks_fini(&((struct run *)*state)->deep);
	free(*state);
	return 0;
}

static void send_event(struct run *run, enum raw_kind kind, uint64_t time)
{
	assert_ok(deep_stacks_take(&run->deep,
				   &(struct queued_event){.event = {.kind = kind,
								    .pid = TID,
								    .tid = TID,
								    .time = time,
								    .change = RAW_SWITCH_IN}}));
}

/* A deep sample has its outermost frame only if it was read. */
static void send_sample(struct run *run, unsigned place, enum live_read read)
{
	struct unwind_frame frames[] = {{.runtime_addr = 0x100}, {.runtime_addr = place}};
	bool is_whole = place < CALLER_A || read == READ_DONE;
	struct unwind_stack stack = {.frames = frames,
				     .count = 1 + is_whole,
				     .end = is_whole ? STACK_COMPLETE : STACK_CUT_COPY_ENDED,
				     .may_run_script = place == SCRIPT,
				     .is_beyond_copy = place >= CALLER_A && is_whole};
	run->now += NS_PER_MS;
	struct queued_event queued = {
		.role = read == READ_NOT_TRIED ? ROLE_COPY : ROLE_PREEMPT,
		.event = {.kind = RAW_SAMPLE,
			  .pid = TID,
			  .tid = TID,
			  .time = run->now,
			  .sample = {.weight = WEIGHT, .stack = &stack}},
		.read = read,
		.sampled_at = run->now - 50 * NS_PER_US,
	};
	assert_ok(deep_stacks_take(&run->deep, &queued));
}

static void failed_reads_take_nothing_from_the_share_of_deep_code(void **state)
{
	struct run *run = *state;
	for (unsigned i = 0; i < 300; i++) {
		send_sample(run, i < 200 ? CALLER_A : CALLER_B, i % 2 ? READ_DONE : READ_FAILED);
		send_sample(run, SHALLOW, READ_FAILED);
	}
	send_sample(run, CALLER_B, READ_SKIPPED);
	send_event(run, RAW_EXIT, run->now);
	assert_int_equal(run->whole[SHALLOW], 300 * WEIGHT);
	assert_int_equal(run->whole[CALLER_A], 200 * WEIGHT);
	assert_int_equal(run->whole[CALLER_B], 101 * WEIGHT);
	assert_int_equal(run->cut, 0);
}

static void a_read_during_which_another_cpu_ran_the_thread_is_not_used(void **state)
{
	struct run *run = *state;
	send_event(run, RAW_SWITCH, run->now + NS_PER_MS - 10 * NS_PER_US);
	send_sample(run, CALLER_A, READ_DONE);
	send_event(run, RAW_EXIT, run->now);
	assert_int_equal(run->whole[CALLER_A], 0);
	assert_int_equal(run->cut, WEIGHT);
	assert_int_equal(run->longest_cut, 1);
}

static void a_sample_far_from_any_read_stays_cut(void **state)
{
	struct run *run = *state;
	send_sample(run, CALLER_A, READ_DONE);
	run->now += NS_PER_SECOND;
	send_sample(run, CALLER_B, READ_FAILED);
	run->now += NS_PER_SECOND;
	send_sample(run, CALLER_A, READ_DONE);
	assert_int_equal(run->whole[CALLER_A], 2 * WEIGHT);
	assert_int_equal(run->cut, WEIGHT);
}

static void a_short_stack_never_stands_for_a_long_one(void **state)
{
	struct run *run = *state;
	send_sample(run, SCRIPT, READ_DONE);
	send_sample(run, CALLER_A, READ_FAILED);
	send_sample(run, SCRIPT, READ_DONE);
	send_event(run, RAW_EXIT, run->now);
	assert_int_equal(run->whole[SCRIPT], 2 * WEIGHT);
	assert_int_equal(run->cut, WEIGHT);
}

static void a_thread_that_cannot_be_preempted_is_named_and_given_up_on(void **state)
{
	struct run *run = *state;
	for (unsigned i = 0; i < 2000; i++)
		send_sample(run, CALLER_A, READ_FAILED);
	assert_int_equal(run->cut, 2000 * WEIGHT);
	assert_int_equal(run->deep.unproved_tid, TID);
	assert_false(run->deep.wants_preempt);
}

static void a_thread_that_keeps_the_mode_from_changing_is_named(void **state)
{
	struct run *run = *state;
	run->deep.changes_mode = true;
	for (unsigned i = 0; i < 200; i++) {
		send_sample(run, CALLER_A, READ_NOT_TRIED);
		if (i == 30)
			assert_int_equal(run->deep.unproved_tid, 0);
	}
	assert_int_equal(run->deep.unproved_tid, TID);
}

static bool ever_wants_preempt(struct run *run, unsigned one_in)
{
	bool wants = false;
	for (unsigned i = 0; i < 20000; i++) {
		send_sample(run, i % one_in ? SHALLOW : CALLER_A, READ_NOT_TRIED);
		wants |= run->deep.wants_preempt;
	}
	return wants;
}

static void only_more_than_one_deep_stack_in_a_hundred_calls_for_preempt(void **state)
{
	assert_false(ever_wants_preempt(*state, 101));
	assert_true(ever_wants_preempt(*state, 90));
}

#define WITH_RUN(test) cmocka_unit_test_setup_teardown(test, begin_run, end_run)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_preemption_of_the_same_thread_by_this_wake_up_counts),
		cmocka_unit_test(a_reader_that_waited_counts_only_on_a_kernel_where_it_always_does),
		WITH_RUN(failed_reads_take_nothing_from_the_share_of_deep_code),
		WITH_RUN(a_read_during_which_another_cpu_ran_the_thread_is_not_used),
		WITH_RUN(a_sample_far_from_any_read_stays_cut),
		WITH_RUN(a_short_stack_never_stands_for_a_long_one),
		WITH_RUN(a_thread_that_cannot_be_preempted_is_named_and_given_up_on),
		WITH_RUN(a_thread_that_keeps_the_mode_from_changing_is_named),
		WITH_RUN(only_more_than_one_deep_stack_in_a_hundred_calls_for_preempt),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
