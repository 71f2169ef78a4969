#include "recorder/perf_map_folders.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "os/procfs.h"
#include "symbols/maps/map_file.h"

void perf_map_folders_fini(struct perf_map_folders *map_folders)
{
	vec_each(fd, &map_folders->folders)
		close_at(fd);
	vec_fini(&map_folders->folders);
	vec_fini(&map_folders->map_folders);
	id_map_fini(&map_folders->by_serial);
}

/* Processes share descriptors, so that thousands of them need only a few. */
static int hold_folder(struct perf_map_folders *map_folders, uint32_t pid)
{
	AUTO(close) int fd = procfs_open(pid, "root/tmp", O_PATH | O_DIRECTORY);
	struct stat wanted, held;
	if (fstat(fd, &wanted) != 0)
		return -1;
	vec_each(known, &map_folders->folders)
		if (fstat(*known, &held) == 0 && held.st_dev == wanted.st_dev &&
		    held.st_ino == wanted.st_ino)
			return *known;
	return vec_push(&map_folders->folders, fd) ? TAKE_FD(fd) : -1;
}

struct error *perf_map_folders_add(struct perf_map_folders *map_folders, uint32_t serial,
				   uint32_t pid, uint32_t parent_serial)
{
	if (id_map_get(&map_folders->by_serial, serial) != NO_INDEX)
		return NULL;
	SCOPED(buffer_fini) struct buffer buffer = {0};
	const char *status = procfs_read(pid, "status", &buffer);
	struct procfs_stat stat = {0};
	procfs_stat_of(pid, &stat);
	struct perf_map_folder home = {
		.folder_fd = hold_folder(map_folders, pid),
		.parent_serial = parent_serial,
		.own_pid = procfs_status_number(status, "NSpid:", 10, pid),
		.owner_uid = procfs_status_number(status, "Uid:", 10, geteuid()),
		.since_ns = clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME) + stat.start_ns,
	};
	if (!vec_push(&map_folders->map_folders, home) ||
	    !id_map_set(&map_folders->by_serial, serial, map_folders->map_folders.count - 1))
		return error_no_memory();
	return NULL;
}

static bool holds(const struct perf_map_folders *map_folders, int folder_fd)
{
	vec_each(home, &map_folders->map_folders)
		if (home->folder_fd == folder_fd)
			return true;
	return false;
}

struct error *perf_map_folders_keep_only(struct perf_map_folders *map_folders,
					 const serial_list *serials)
{
	SCOPED(perf_map_folders_fini) struct perf_map_folders kept = {0};
	vec_each(first, serials)
		for (uint32_t serial = *first, index;
		     (index = id_map_get(&map_folders->by_serial, serial)) != NO_INDEX &&
		     id_map_get(&kept.by_serial, serial) == NO_INDEX;
		     serial = vec_last(&kept.map_folders)->parent_serial)
			if (!id_map_set(&kept.by_serial, serial, kept.map_folders.count) ||
			    !vec_push(&kept.map_folders, map_folders->map_folders.items[index]))
				return error_no_memory();
	if (!vec_reserve(&kept.folders, map_folders->folders.count))
		return error_no_memory();
	vec_each(fd, &map_folders->folders)
		if (holds(&kept, *fd))
			kept.folders.items[kept.folders.count++] = TAKE_FD(*fd);
	struct perf_map_folders old = *map_folders;
	*map_folders = kept;
	kept = old;
	return NULL;
}

int perf_map_folders_open(const struct perf_map_folders *map_folders, uint32_t serial)
{
	for (uint32_t index; (index = id_map_get(&map_folders->by_serial, serial)) != NO_INDEX;) {
		const struct perf_map_folder *home = &map_folders->map_folders.items[index];
		int fd = home->folder_fd < 0 ? -1
					     : perf_map_open(home->folder_fd, home->own_pid,
							     home->owner_uid, home->since_ns);
		if (fd >= 0)
			return fd;
		serial = home->parent_serial;
	}
	return -1;
}

int perf_map_folders_peek(const struct perf_map_folders *map_folders, uint32_t serial)
{
	uint32_t index = id_map_get(&map_folders->by_serial, serial);
	if (index == NO_INDEX)
		return -1;
	const struct perf_map_folder *home = &map_folders->map_folders.items[index];
	return perf_map_peek(home->folder_fd, home->own_pid);
}
