/* The sizes of the kernel's rings, and their merging, on rings in plain memory. */
#include "base/clock.h"
#include "check.h"
#include "sampling/perf/decode.h"
#include "sampling/perf/event_merge.h"

enum { PAGE = 4096, GRANT_FOR_EACH_CPU = 516 << 10, USUAL_LIMIT = 8 << 20 };

/* What the kernel would let one of `recorders` lock on a machine of `online` CPUs. It is counted
 * here as the kernel does, in pages with one more for each ring. */
static struct ring_plan plan_on(uint32_t online, uint32_t used, uint32_t recorders, uint64_t limit)
{
	uint64_t allowed = (uint64_t)GRANT_FOR_EACH_CPU * online / recorders + limit;
	struct ring_plan plan = ring_plan_for(&(struct ring_needs){.cpu_count = used,
								   .period_ns = NS_PER_SECOND / 997,
								   .budget_bytes = allowed,
								   .page_size = PAGE});
	uint64_t pages = plan.sample_ring_bytes / PAGE + 1 + plan.tracking_ring_bytes / PAGE + 1;
	assert_true(!plan.copy_bytes || pages * used <= allowed / PAGE);
	// A reader must be woken while there is still room for a sample.
	assert_true(plan.watermark_bytes + plan.copy_bytes <= plan.sample_ring_bytes);
	return plan;
}

TEST(an_unbound_program_keeps_a_copy_of_32_kb_on_any_machine)
{
	for (uint32_t cpus = 1; cpus <= 1024; cpus++) {
		assert_in_range(plan_on(cpus, cpus, 1, USUAL_LIMIT).copy_bytes, 32 << 10, 48 << 10);
		assert_in_range(plan_on(cpus, cpus, 1, 64 << 10).copy_bytes, 32 << 10, 48 << 10);
	}
}

TEST(a_bound_rank_has_the_ring_of_a_workstation)
{
	struct ring_plan rank = plan_on(256, 2, 128, USUAL_LIMIT),
			 alone = plan_on(2, 2, 1, USUAL_LIMIT);
	assert_int_equal(rank.sample_ring_bytes, alone.sample_ring_bytes);
	assert_false(rank.is_limited);
}

TEST(without_a_limit_none_is_blamed_and_a_large_machine_still_locks_little)
{
	struct ring_plan plan = plan_on(256, 256, 1, 1ULL << 40);
	assert_false(plan.is_limited);
	assert_in_range(plan.sample_ring_bytes, 512 << 10, 1 << 20);
}

TEST(a_crowd_of_recorders_gets_smaller_copies_and_then_none)
{
	struct ring_plan plan = plan_on(2, 2, 16, 64 << 10);
	assert_in_range(plan.copy_bytes, 1 << 10, (32 << 10) - 1);
	assert_true(plan.is_limited);
	assert_int_equal(plan_on(2, 2, 1000, 16 << 10).copy_bytes, 0);
}

enum { CPUS = 5, RING_BYTES = 1024 };

struct machine_in_memory {
	struct perf_event_mmap_page controls[CPUS][2];
	uint8_t data[CPUS][2][RING_BYTES];
	struct cpu_rings rings[CPUS];
	struct ring_set set;
	struct perf_events events;
	struct reader_context context;
	struct event_merge merge;
	VEC(struct raw_event) delivered;
};

static int make_machine(void **state)
{
	struct machine_in_memory *machine = *state = calloc(1, sizeof(*machine));
	machine->events.rings = &machine->set;
	machine->context.events = &machine->events;
	assert_true(vec_resize(&machine->merge.readers, CPUS));
	machine->events.fast_attr =
		(struct perf_event_attr){.sample_type = DECODE_IDENTITY, .sample_id_all = 1};
	for (int cpu = 0; cpu < CPUS; cpu++) {
		struct cpu_rings *rings = &machine->rings[cpu];
		rings->samples = (struct ring){.control = &machine->controls[cpu][0],
					       .data = machine->data[cpu][0],
					       .size = RING_BYTES};
		rings->tracking = (struct ring){.control = &machine->controls[cpu][1],
						.data = machine->data[cpu][1],
						.size = RING_BYTES};
		assert_ok(cpu_reader_new(&machine->context, rings,
					 &machine->merge.readers.items[cpu]));
	}
	return 0;
}

static int free_machine(void **state)
{
	struct machine_in_memory *machine = *state;
	event_merge_fini(&machine->merge);
	perf_events_fini(&machine->events);
	vec_fini(&machine->delivered);
	free(machine);
	return 0;
}

/* A switch goes into a CPU's ring of samples, and an exit into its other. Each has its time as its
 * tid. */
static void write_record(struct machine_in_memory *machine, unsigned cpu, bool is_exit,
			 uint64_t time)
{
	uint64_t task = time << 32 | time;
	uint64_t exit[] = {PERF_RECORD_EXIT | 64ULL << 48, task, task, time, task, time, 0, cpu};
	uint64_t change[] = {PERF_RECORD_SWITCH | 40ULL << 48, task, time, 0, cpu};
	struct perf_event_mmap_page *control = &machine->controls[cpu][is_exit];
	for (size_t i = 0; i < (is_exit ? COUNT_OF(exit) : COUNT_OF(change));
	     i++, control->data_head += 8)
		memcpy(machine->data[cpu][is_exit] + control->data_head % RING_BYTES,
		       is_exit ? &exit[i] : &change[i], 8);
	assert_true(control->data_head - control->data_tail <= RING_BYTES);
}

static struct error *keep(void *context, struct queued_event *queued)
{
	struct machine_in_memory *machine = context;
	return vec_push(&machine->delivered, queued->event) ? NULL : error_no_memory();
}

static void records_come_once_and_in_order_and_none_past_the_horizon(void **state)
{
	struct machine_in_memory *machine = *state;
	enum { RECORDS = 3000, ROUND = 10, LAG = 4 };
	for (uint64_t time = 1; time <= RECORDS; time++) {
		write_record(machine, hash_u64(time) % CPUS, time % 3 == 0, time);
		if (time % ROUND)
			continue;
		assert_ok(event_merge_deliver(&machine->merge, time - LAG,
					      (struct queued_sink){keep, machine}));
		assert_int_equal(machine->delivered.count, time - LAG);
	}
	assert_ok(
		event_merge_deliver(&machine->merge, RECORDS, (struct queued_sink){keep, machine}));
	assert_int_equal(machine->delivered.count, RECORDS);
	for (uint32_t i = 1; i <= RECORDS; i++) {
		const struct raw_event *event = &machine->delivered.items[i - 1];
		assert_true(event->time == i && event->tid == i);
		assert_int_equal(event->kind, i % 3 ? RAW_SWITCH : RAW_EXIT);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_unbound_program_keeps_a_copy_of_32_kb_on_any_machine),
		cmocka_unit_test(a_bound_rank_has_the_ring_of_a_workstation),
		cmocka_unit_test(
			without_a_limit_none_is_blamed_and_a_large_machine_still_locks_little),
		cmocka_unit_test(a_crowd_of_recorders_gets_smaller_copies_and_then_none),
		cmocka_unit_test_setup_teardown(
			records_come_once_and_in_order_and_none_past_the_horizon, make_machine,
			free_machine),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
