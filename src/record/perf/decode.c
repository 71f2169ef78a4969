#include "record/perf/decode.h"

#include <sys/sysmacros.h>

#include "base/cursor.h"
#include "record/arch/registers.h"

enum { IDENTITY_SIZE = 32, BUILD_ID_ROOM = 20, PREFETCHED_STACK = 8 << 10, CACHE_LINE = 64 };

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
	sample->memory = (struct unwind_memory){reserved.data, MIN(filled, reserved.size),
						sample->registers.value[ARCH_SP]};
	// The unwinder would miss the cache at each frame, one after the other.
	for (size_t at = 0; at < MIN(sample->memory.window_size, PREFETCHED_STACK);
	     at += CACHE_LINE)
		__builtin_prefetch(reserved.data + at);
}

static void read_map(struct cursor *c, uint16_t misc, struct raw_map *map)
{
	cursor_skip(c, 8); // pid and tid
	map->start = cursor_le64(c);
	map->end = map->start + cursor_le64(c);
	map->file_offset = cursor_le64(c);
	struct cursor identity = cursor_sub(c, 24);
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_le32(&identity);
		map->build_id = cursor_bytes(&identity, MIN(size, BUILD_ID_ROOM));
	} else {
		uint32_t major = cursor_le32(&identity), minor = cursor_le32(&identity);
		map->device = makedev(major, minor);
		map->inode = cursor_le64(&identity);
	}
	cursor_skip(c, 8); // protection and flags
	map->path = cursor_string(c);
}

static bool read_side_band(struct cursor *c, const struct perf_event_header *header,
			   struct raw_event *event)
{
	switch (header->type) {
	case PERF_RECORD_MMAP2:
		event->kind = RAW_MAP;
		read_map(c, header->misc, &event->map);
		return true;
	case PERF_RECORD_COMM:
		event->kind = header->misc & PERF_RECORD_MISC_COMM_EXEC ? RAW_EXEC : RAW_RENAME;
		event->pid = cursor_le32(c);
		event->tid = cursor_le32(c);
		event->name = cursor_string(c);
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		event->kind = header->type == PERF_RECORD_FORK ? RAW_FORK : RAW_EXIT;
		event->pid = cursor_le32(c);
		event->parent.pid = cursor_le32(c);
		event->tid = cursor_le32(c);
		event->parent.tid = cursor_le32(c);
		return true;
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
		event->is_blocked = (header->misc & PERF_RECORD_MISC_SWITCH_OUT) &&
				    !(header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
		return true;
	default:
		return false;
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
