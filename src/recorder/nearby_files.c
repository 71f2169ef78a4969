#include "recorder/nearby_files.h"

#include <sys/stat.h>

#include "base/text/text.h"
#include "os/procfs.h"
#include "recorder/mapped_file.h"

/* A loader may have replaced several segments, or one in several pieces. */
#define MOST_LINES_APART 4

void nearby_files_fini(struct nearby_files *nearby)
{
	buffer_fini(&nearby->text);
	vec_fini(&nearby->maps);
}

static uint64_t find_program_headers(uint32_t tid)
{
	SCOPED(buffer_fini) struct buffer auxv = {0};
	if (!procfs_read(tid, "auxv", &auxv))
		return 0;
	for (struct cursor c = cursor_over(buffer_bytes(&auxv)); !c.failed;) {
		uint64_t type = cursor_le64(&c), value = cursor_le64(&c);
		if (type == AT_PHDR)
			return value;
	}
	return 0;
}

static struct raw_map find_lost_program(struct nearby_files *nearby, uint32_t tid)
{
	char link[32], *path = nearby->program_path;
	snprintf(link, sizeof(link), "/proc/%u/exe", tid);
	ssize_t length = readlink(link, path, sizeof(nearby->program_path) - 1);
	path[MAX(length, 0)] = 0;
	vec_each(map, &nearby->maps)
		if (text_equal(map->path, path) && map->inode)
			return (struct raw_map){0};

	struct stat file;
	if (length <= 0 || stat(link, &file) != 0)
		return (struct raw_map){0};
	uint64_t page = sysconf(_SC_PAGESIZE), start = find_program_headers(tid) / page * page;
	return (struct raw_map){.start = start,
				.end = start + page,
				.path = path,
				.device = file.st_dev,
				.inode = file.st_ino};
}

static struct error *read_maps(struct nearby_files *nearby, const struct raw_event *event)
{
	if (nearby->pid == event->pid && nearby->time == event->time)
		return NULL;
	nearby->pid = event->pid;
	nearby->time = event->time;
	nearby->maps.count = 0;

	char *text = (char *)procfs_read(event->tid, "maps", &nearby->text);
	struct raw_map map;
	for (bool is_executable; procfs_next_map(&text, &map, &is_executable);)
		if (!vec_push(&nearby->maps, map))
			return error_no_memory();
	nearby->lost_program = find_lost_program(nearby, event->tid);
	return NULL;
}

static const struct raw_map *find_file(const struct nearby_files *nearby, uint32_t from, int step)
{
	uint32_t i = from + step;

	for (int apart = 0; apart < MOST_LINES_APART && i < nearby->maps.count;
	     apart++, i += step) {
		const struct raw_map *map = &nearby->maps.items[i];
		if (mapped_file_is_named(map->path) && map->inode &&
		    map->inode != nearby->maps.items[from].inode)
			return map;
	}
	return NULL;
}

struct error *nearby_files_find(struct nearby_files *nearby, const struct raw_event *event,
				const struct raw_map *out[NEARBY_FILE_COUNT])
{
	TRY(read_maps(nearby, event));
	uint32_t line = 0;
	while (line < nearby->maps.count && nearby->maps.items[line].end <= event->map.start)
		line++;

	bool is_listed = line < nearby->maps.count;
	out[0] = is_listed ? find_file(nearby, line, -1) : NULL;
	out[1] = is_listed ? find_file(nearby, line, 1) : NULL;
	out[2] = nearby->lost_program.start ? &nearby->lost_program : NULL;
	return NULL;
}
