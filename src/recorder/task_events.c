#include "recorder/task_events.h"

#include <linux/perf_event.h>
#include <sys/sysmacros.h>

enum { FILE_IDENTITY_SIZE = 24, BUILD_ID_ROOM = 20 };

static void read_map(uint32_t type, uint16_t misc, struct cursor *c, struct raw_map *map)
{
	map->start = cursor_le64(c);
	uint64_t size = cursor_le64(c);
	map->end = map->start + MIN(size, UINT64_MAX - map->start);
	map->file_offset = cursor_le64(c);
	if (type == PERF_RECORD_MMAP2) {
		struct cursor identity = cursor_sub(c, FILE_IDENTITY_SIZE);
		uint32_t first = cursor_le32(&identity);
		if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			map->build_id = cursor_bytes(&identity, MIN(first & 0xff, BUILD_ID_ROOM));
		} else {
			map->device = makedev(first, cursor_le32(&identity));
			map->inode = cursor_le64(&identity);
		}
		cursor_skip(c, sizeof(uint64_t)); // protection and flags
	}
	map->path = cursor_string(c);
}

bool task_event_decode(uint32_t type, uint16_t misc, struct cursor body, struct raw_event *out)
{
	struct cursor *c = &body;
	out->pid = cursor_le32(c);
	switch (type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		out->kind = RAW_MAP;
		out->tid = cursor_le32(c);
		read_map(type, misc, c, &out->map);
		return !c->failed && out->map.start < out->map.end;
	case PERF_RECORD_COMM:
		out->kind = misc & PERF_RECORD_MISC_COMM_EXEC ? RAW_EXEC : RAW_RENAME;
		out->tid = cursor_le32(c);
		out->name = cursor_string(c);
		return !c->failed;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		out->kind = type == PERF_RECORD_FORK ? RAW_FORK : RAW_EXIT;
		out->parent.pid = cursor_le32(c);
		out->tid = cursor_le32(c);
		out->parent.tid = cursor_le32(c);
		// So perf tells of a process that was already running, and shares no mappings.
		if (misc & PERF_RECORD_MISC_FORK_EXEC)
			out->parent.tid = out->tid;
		return !c->failed;
	default:
		return false;
	}
}
