#include "recorder/perf_map_folders.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "os/procfs.h"
#include "symbols/maps/map_file.h"

void perf_map_homes_fini(struct perf_map_homes *homes)
{
	vec_each(fd, &homes->folders)
		close(*fd);
	vec_fini(&homes->folders);
	vec_fini(&homes->homes);
	id_map_fini(&homes->by_serial);
}

/* Processes share descriptors, so that thousands of them need only a few. */
static int hold_folder(struct perf_map_homes *homes, uint32_t pid)
{
	AUTO(close) int fd = procfs_open(pid, "root/tmp", O_PATH | O_DIRECTORY);
	struct stat wanted, held;
	if (fstat(fd, &wanted) != 0)
		return -1;
	vec_each(known, &homes->folders)
		if (fstat(*known, &held) == 0 && held.st_dev == wanted.st_dev &&
		    held.st_ino == wanted.st_ino)
			return *known;
	return vec_push(&homes->folders, fd) ? TAKE_FD(fd) : -1;
}

struct error *perf_map_homes_add(struct perf_map_homes *homes, uint32_t serial, uint32_t pid,
				 uint32_t parent_serial)
{
	if (id_map_get(&homes->by_serial, serial) != NO_INDEX)
		return NULL;
	SCOPED(buffer_fini) struct buffer buffer = {0};
	const char *status = procfs_read(pid, "status", &buffer);
	struct procfs_stat stat = {0};
	procfs_stat_of(pid, &stat);
	struct perf_map_home home = {
		.folder_fd = hold_folder(homes, pid),
		.parent_serial = parent_serial,
		.own_pid = procfs_status_number(status, "NSpid:", 10, pid),
		.owner_uid = procfs_status_number(status, "Uid:", 10, geteuid()),
		.since_ns = clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME) + stat.start_ns,
	};
	if (!vec_push(&homes->homes, home) ||
	    !id_map_set(&homes->by_serial, serial, homes->homes.count - 1))
		return error_no_memory();
	return NULL;
}

int perf_map_homes_open(const struct perf_map_homes *homes, uint32_t serial)
{
	for (uint32_t index; (index = id_map_get(&homes->by_serial, serial)) != NO_INDEX;) {
		const struct perf_map_home *home = &homes->homes.items[index];
		int fd = home->folder_fd < 0 ? -1
					     : perf_map_open(home->folder_fd, home->own_pid,
							     home->owner_uid, home->since_ns);
		if (fd >= 0)
			return fd;
		serial = home->parent_serial;
	}
	return -1;
}
