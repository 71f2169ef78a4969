#include "sampling/map_tracker.h"

#include <inttypes.h>
#include <limits.h>

#include "base/clock.h"
#include "base/text/text.h"
#include "os/procfs.h"

/* A file can also be swapped for another under the same path, which only the maps show.
 * And a cut stack may have ended at an address that has just been mapped. */
static const uint64_t longest_trust_ns = 200 * NS_PER_MS,
		      longest_trust_when_cut_ns = 10 * NS_PER_MS;

struct known_map {
	uint64_t start, end;
	uint64_t path_hash, identity_hash;
	bool is_file;
	uint64_t checked_at;
};

typedef VEC(struct known_map) known_maps; // sorted

struct tracked_process {
	known_maps maps;
	uint64_t read_at;
};

static void forget(struct map_tracker *tracker, uint32_t pid)
{
	struct tracked_process *process = id_table_get(&tracker->processes, pid);
	if (!process)
		return;
	id_table_remove(&tracker->processes, pid);
	vec_fini(&process->maps);
	free(process);
}

void map_tracker_observe(struct map_tracker *tracker, const struct raw_event *event)
{
	if (event->tid == event->pid &&
	    (event->kind == RAW_EXEC || event->kind == RAW_EXIT || event->kind == RAW_FORK))
		forget(tracker, event->pid);
}

void map_tracker_fini(struct map_tracker *tracker)
{
	while (tracker->processes.entries.count)
		forget(tracker, vec_last(&tracker->processes.entries)->id);
	id_table_fini(&tracker->processes);
}

static int against_map(const void *address, const void *item)
{
	uint64_t runtime_addr = *(const uint64_t *)address;
	const struct known_map *map = item;
	return (runtime_addr >= map->end) - (runtime_addr < map->start);
}

static struct known_map *find(const known_maps *maps, uint64_t runtime_addr)
{
	return maps->count ? bsearch(&runtime_addr, maps->items, maps->count, sizeof(*maps->items),
				     against_map)
			   : NULL;
}

static bool still_holds(uint32_t tid, const struct known_map *map)
{
	char link[80], path[PATH_MAX];
	snprintf(link, sizeof(link), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, map->start,
		 map->end);
	ssize_t length = readlink(link, path, sizeof(path));
	return length >= 0 && hash_bytes(path, length) == map->path_hash;
}

static bool stack_fits(struct tracked_process *process, uint32_t tid,
		       const struct unwind_stack *stack, uint64_t now)
{
	if (now - process->read_at >
	    (stack->end == STACK_COMPLETE ? longest_trust_ns : longest_trust_when_cut_ns))
		return false;
	struct known_map *map = NULL;
	for (size_t i = 0; i < stack->count; i++) {
		if (stack->frames[i].runtime_addr == STACK_UNKNOWN_CALLER ||
		    (map && !against_map(&stack->frames[i].runtime_addr, map)))
			continue;
		map = find(&process->maps, stack->frames[i].runtime_addr);
		if (!map || (map->is_file && map->checked_at != now && !still_holds(tid, map)))
			return false;
		map->checked_at = now;
	}
	return true;
}

static struct error *read_again(struct map_tracker *tracker, struct tracked_process *process,
				struct raw_event event, bool *changed)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	SCOPED(vec_fini) known_maps old = process->maps;
	*process = (struct tracked_process){.read_at = event.time};
	char *text = (char *)procfs_read(event.tid, "maps", &buffer);
	const struct raw_map *map = &event.map;
	for (bool is_executable; procfs_next_map(&text, &event.map, &is_executable);) {
		if (!is_executable)
			continue;
		struct known_map fresh = {.start = map->start,
					  .end = map->end,
					  .path_hash = hash_bytes(map->path, strlen(map->path)),
					  .identity_hash = hash_pair(map->inode, map->file_offset),
					  .is_file = map->inode != 0};
		if (!vec_push(&process->maps, fresh))
			return error_no_memory();
		const struct known_map *was = find(&old, map->start);
		if (was && was->start == fresh.start && was->end == fresh.end &&
		    was->identity_hash == fresh.identity_hash && was->path_hash == fresh.path_hash)
			continue;
		*changed = true;
		TRY(tracker->sink.take(tracker->sink.context, &event));
	}
	return NULL;
}

struct error *map_tracker_verify(struct map_tracker *tracker, uint32_t pid, uint32_t tid,
				 const struct unwind_stack *stack, bool *changed)
{
	*changed = false;
	struct tracked_process *process =
		id_table_get(&tracker->processes, pid)
			?: id_table_add(&tracker->processes, pid, sizeof(*process));
	if (!process)
		return error_no_memory();
	uint64_t now = clock_now();
	if (stack_fits(process, tid, stack, now))
		return NULL;
	return read_again(tracker, process,
			  (struct raw_event){.kind = RAW_MAP, .pid = pid, .tid = tid, .time = now},
			  changed);
}
