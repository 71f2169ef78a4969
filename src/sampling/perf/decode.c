#include "sampling/perf/decode.h"

#include "arch/registers.h"
#include "os/resident.h"
#include "recorder/perf_sample.h"
#include "recorder/task_events.h"

/* The chain is read in place, since our records are aligned and in this machine's byte order. */
static void find_kernel_chain(struct cursor words, struct raw_sample *sample)
{
	const uint64_t *chain = (const void *)words.pos;
	size_t depth = cursor_left(&words) / sizeof(*chain);
	if (!depth || chain[0] != PERF_CONTEXT_KERNEL)
		return;
	sample->kernel_chain = chain + 1;
	while (sample->kernel_depth + 1 < depth &&
	       sample->kernel_chain[sample->kernel_depth] < PERF_CONTEXT_MAX)
		sample->kernel_depth++;
}

static void take_sample(const struct perf_event_attr *attr, struct perf_sample *fields,
			struct raw_sample *sample)
{
	sample->cpu = fields->cpu;
	sample->weight = fields->period;
	sample->data_addr = fields->data_addr;
	find_kernel_chain(fields->chain, sample);
	if (fields->register_abi != PERF_SAMPLE_REGS_ABI_NONE) {
		arch_read_perf_registers(host_arch(), attr->sample_regs_user, fields->registers,
					 &sample->registers);
		registers_add_likely(&sample->registers);
	}
	sample->is_32bit = fields->register_abi == PERF_SAMPLE_REGS_ABI_32;
	sample->memory = (struct unwind_memory){.window = fields->stack.data,
						.window_size = fields->stack.size,
						.window_addr = sample->registers.value[ARCH_SP]};
}

static bool read_side_band(struct cursor *c, const struct perf_event_header *header,
			   struct raw_event *event)
{
	switch (header->type) {
	case PERF_RECORD_LOST:
		event->kind = RAW_LOST;
		cursor_skip(c, 8); // the event's id
		event->lost.count = cursor_le64(c);
		return true;
	case PERF_RECORD_THROTTLE:
		event->kind = RAW_THROTTLED;
		return true;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		event->kind = RAW_SWITCH;
		event->change = !(header->misc & PERF_RECORD_MISC_SWITCH_OUT) ? RAW_SWITCH_IN
				: header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
					? RAW_SWITCH_PREEMPTED
					: RAW_SWITCH_BLOCKED;
		return true;
	default:
		return task_event_decode(header->type, header->misc, *c, event);
	}
}

uint64_t decode_sample_id(struct bytes record)
{
	static const struct perf_event_attr ours = {.sample_type = DECODE_IDENTITY};
	const struct perf_event_header *header = (const void *)record.data;
	return perf_record_id(&ours, header->type, cursor_at(record, sizeof(*header)));
}

bool decode_record(struct bytes record, const struct perf_event_attr *attr, struct raw_event *out)
{
	const struct perf_event_header *header = (const void *)record.data;
	struct cursor body = cursor_at(record, sizeof(*header));
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	struct perf_sample fields;
	if (is_sample ? !perf_sample_decode(attr, body, &fields)
		      : !perf_record_identity(attr, header->type, body, &fields))
		return false;
	memset(out, 0, sizeof(*out));
	out->pid = fields.pid;
	out->tid = fields.tid;
	out->time = fields.time;
	if (!is_sample)
		return read_side_band(&body, header, out) && !body.failed;
	out->kind = RAW_SAMPLE;
	take_sample(attr, &fields, &out->sample);
	if (attr->sample_type & DECODE_PAGE_SIZE) {
		struct cursor last = cursor_at(record, record.size - sizeof(uint64_t));
		out->sample.is_huge_page =
			cursor_le64(&last) >= (uint64_t)PAGE_BLOCK * getpagesize();
	}
	return true;
}
