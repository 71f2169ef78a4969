#include "sampling/perf/decode.h"

#include "arch/registers.h"
#include "base/io/cursor.h"
#include "recorder/task_events.h"

enum { IDENTITY_SIZE = 32 };

static uint32_t read_identity(struct cursor *c, struct raw_event *event)
{
	event->pid = cursor_le32(c);
	event->tid = cursor_le32(c);
	event->time = cursor_le64(c);
	cursor_skip(c, 8); // the id
	return (uint32_t)cursor_le64(c);
}

static void read_kernel_chain(struct cursor *c, struct raw_sample *sample)
{
	uint64_t depth = cursor_le64(c);
	const uint64_t *chain =
		(const void *)cursor_skip(c, MIN(depth, UINT16_MAX) * sizeof(*chain));
	if (!chain || !depth || chain[0] != PERF_CONTEXT_KERNEL)
		return;
	sample->kernel_chain = chain + 1;
	while (sample->kernel_depth + 1 < depth &&
	       sample->kernel_chain[sample->kernel_depth] < PERF_CONTEXT_MAX)
		sample->kernel_depth++;
}

static void read_user_state(struct cursor *c, struct raw_sample *sample)
{
	uint64_t abi = cursor_le64(c);
	if (abi != PERF_SAMPLE_REGS_ABI_NONE)
		registers_from_perf(c, &sample->registers);
	sample->is_32bit = abi == PERF_SAMPLE_REGS_ABI_32;
	struct bytes reserved = cursor_bytes(c, cursor_le64(c));
	uint64_t filled = reserved.size ? cursor_le64(c) : 0;
	sample->memory = (struct unwind_memory){.window = reserved.data,
						.window_size = MIN(filled, reserved.size),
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
	struct cursor c = cursor_over(record);
	if (cursor_le32(&c) != PERF_RECORD_SAMPLE)
		return 0;
	cursor_skip(&c, 20); // the rest of the header, pid, tid and time
	return cursor_le64(&c);
}

bool decode_record(struct bytes record, uint64_t sample_type, struct raw_event *out)
{
	struct perf_event_header header;
	memcpy(&header, record.data, sizeof(header));
	struct cursor c = cursor_at(record, sizeof(header));
	memset(out, 0, sizeof(*out));
	if (header.type != PERF_RECORD_SAMPLE) {
		struct cursor trailer = cursor_at(record, record.size - IDENTITY_SIZE);
		read_identity(&trailer, out);
		return read_side_band(&c, &header, out) && !c.failed && !trailer.failed;
	}
	out->kind = RAW_SAMPLE;
	out->sample.cpu = read_identity(&c, out);
	if (sample_type & PERF_SAMPLE_PERIOD)
		out->sample.weight = cursor_le64(&c);
	if (sample_type & PERF_SAMPLE_CALLCHAIN)
		read_kernel_chain(&c, &out->sample);
	read_user_state(&c, &out->sample);
	return !c.failed;
}
