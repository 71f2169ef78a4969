#include "import/perf/samples.h"

#include "arch/arch.h"

void perf_samples_fini(struct perf_samples *samples)
{
	vec_fini(&samples->kernel);
	vec_fini(&samples->user);
	id_map_fini(&samples->id_numbers);
	id_map_fini(&samples->counter_rows);
	vec_fini(&samples->counter_sums);
}

static const struct perf_event_attr *attr_of(const struct perf_samples *samples, uint32_t event)
{
	return &samples->header->events.items[event].attr;
}

static void lack_support(struct perf_samples *samples, const char *feature)
{
	samples->unsupported = samples->unsupported ?: feature;
}

/* The sampled address is the one that perf reports. The chain's own first one may lie a few
 * instructions on, when the hardware is precise. */
static bool split_chain(struct perf_samples *samples, struct perf_sample *sample, uint16_t mode)
{
	samples->kernel.count = samples->user.count = 0;
	uint64_t own = mode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	if (mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER && mode) {
		lack_support(samples, "samples in a guest or a hypervisor");
		return vec_push(&samples->user, 0);
	}
	bool added = own == PERF_CONTEXT_KERNEL ? vec_push(&samples->kernel, sample->ip)
						: vec_push(&samples->user, sample->ip);
	bool has_passed_own = false;
	for (uint64_t context = own; added && cursor_left(&sample->chain);) {
		uint64_t address = cursor_le64(&sample->chain);
		if (address >= PERF_CONTEXT_MAX)
			context = address;
		else if (context == own && !has_passed_own)
			has_passed_own = true;
		else if (context == PERF_CONTEXT_KERNEL && own == PERF_CONTEXT_KERNEL)
			added = vec_push(&samples->kernel, address);
		else if (context == PERF_CONTEXT_USER)
			added = vec_push(&samples->user, address);
	}
	return added;
}

/* A stream need not name its architecture, but perf asks each for all of its registers. */
static bool read_registers(const struct perf_header *header, const struct perf_event_attr *attr,
			   struct cursor values, struct unwind_registers *out)
{
	uint64_t given = attr->sample_regs_user;
	const struct arch *arch = header->arch			    ? arch_named(header->arch)
				  : arch_aarch64.perf_mask & ~given ? &arch_x86_64
								    : &arch_aarch64;
	if (!arch || arch->perf_mask & ~given)
		return false;
	arch_read_perf_registers(arch, given, values, out);
	return true;
}

static void find_user_state(struct perf_samples *samples, const struct perf_sample *sample,
			    struct raw_sample *out)
{
	const struct perf_event_attr *attr = attr_of(samples, out->event);
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		lack_support(samples, "call stacks in branch records (LBR)");
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER) || !sample->register_abi)
		return;
	if (!read_registers(samples->header, attr, sample->registers, &out->registers))
		return lack_support(samples,
				    "stack copies without all the registers of x86-64 or AArch64");
	out->is_32bit = sample->register_abi == PERF_SAMPLE_REGS_ABI_32;
	out->memory = (struct unwind_memory){.window = sample->stack.data,
					     .window_size = sample->stack.size,
					     .window_addr = out->registers.value[ARCH_SP]};
}

/* For a sample without registers. */
static void use_chain(struct perf_samples *samples, const struct perf_sample *sample,
		      struct raw_sample *out)
{
	const struct perf_event_attr *attr = attr_of(samples, out->event);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_user) {
		out->user_chain = samples->user.items;
		out->user_depth = samples->user.count;
	} else if (samples->user.count || !(attr->sample_type & PERF_SAMPLE_STACK_USER) ||
		   sample->register_abi) {
		if (samples->user.count)
			samples->lone_frame =
				(struct unwind_frame){.runtime_addr = samples->user.items[0]};
		samples->without_callers =
			(struct unwind_stack){.frames = &samples->lone_frame,
					      .count = MIN(samples->user.count, 1),
					      .end = STACK_CUT_NOT_RECORDED};
		out->stack = &samples->without_callers;
	}
}

/* Until here, a sample's event is one of perf's. */
static struct error *add_sample(struct perf_samples *samples, struct raw_event *event)
{
	event->sample.event = samples->event_rows->items[event->sample.event].row;
	TRY(import_count(samples->import, 1, event->sample.weight));
	return recorder_take(samples->recorder, event);
}

/* A key that is new gets the next number. NO_INDEX without memory. */
static uint32_t number_of(struct id_map *numbers, uint64_t key)
{
	uint32_t number = id_map_get(numbers, key);
	if (number != NO_INDEX)
		return number;
	number = numbers->entries.count;
	return id_map_set(numbers, key, number) ? number : NO_INDEX;
}

/* What a counter read at the thread's last sample. NULL without memory. */
static uint64_t *last_sum(struct perf_samples *samples, uint64_t id, uint32_t tid)
{
	uint64_t counter = number_of(&samples->id_numbers, id);
	uint32_t row = number_of(&samples->counter_rows, counter << 32 | tid);
	if (counter == NO_INDEX || row == NO_INDEX ||
	    (row == samples->counter_sums.count && !vec_push(&samples->counter_sums, 0)))
		return NULL;
	return &samples->counter_sums.items[row];
}

/* In a group that only its leader samples, each member weighs what it has counted since. The
 * inherited copies of a counter have its id, but each counts its own thread, from 0. */
static struct error *add_for_counters(struct perf_samples *samples, struct perf_sample *sample,
				      struct raw_event *out)
{
	const struct perf_event_attr *attr = attr_of(samples, out->sample.event);
	uint32_t tid = attr->inherit ? sample->tid : 0;
	for (uint64_t id, sum;
	     perf_sample_next_counter(&sample->counters, attr->read_format, &id, &sum);) {
		uint32_t event = id_map_get(&samples->header->event_of_id, id);
		if (event == NO_INDEX)
			continue;
		uint64_t *before = last_sum(samples, id, tid);
		if (!before)
			return error_no_memory();
		bool is_new_thread = attr->inherit && sum < *before; // with the id of an old one
		out->sample.event = event;
		out->sample.weight = is_new_thread ? sum : sum - MIN(sum, *before);
		*before = sum;
		if (out->sample.weight)
			TRY(add_sample(samples, out));
	}
	return NULL;
}

struct error *perf_samples_take(struct perf_samples *samples, struct perf_record record)
{
	struct perf_sample sample;
	uint32_t row = perf_header_event_of(samples->header, record);
	if (row == NO_INDEX || !perf_sample_decode(attr_of(samples, row), record.body, &sample)) {
		samples->unreadable++;
		return NULL;
	}
	if (!split_chain(samples, &sample, record.misc & PERF_RECORD_MISC_CPUMODE_MASK))
		return error_no_memory();
	struct raw_event event = {
		.kind = RAW_SAMPLE,
		.pid = sample.pid,
		.tid = sample.tid,
		.time = sample.time,
		.sample = {.weight = sample.period,
			   .cpu = sample.cpu,
			   .event = row,
			   .kernel_chain = samples->kernel.items,
			   .kernel_depth = samples->kernel.count},
	};
	find_user_state(samples, &sample, &event.sample);
	if (!event.sample.registers.known)
		use_chain(samples, &sample, &event.sample);
	return cursor_left(&sample.counters) ? add_for_counters(samples, &sample, &event)
					     : add_sample(samples, &event);
}
