#include "recorder/mapped_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/io/safe_open.h"
#include "base/log.h"
#include "base/text/text.h"
#include "os/procfs.h"
#include "os/resource_errors.h"
#include "recorder/loaded_image.h"

const char *mapped_file_path(const struct raw_map *map, char path[PATH_MAX])
{
	size_t length = strlen(map->path);
	if (text_ends_with(map->path, PROCFS_DELETED))
		length -= strlen(PROCFS_DELETED);
	snprintf(path, PATH_MAX, "%.*s", (int)length, map->path);
	return path;
}

bool mapped_file_is_named(const char *path)
{
	static const char *const anonymous[] = {"//", "/dev/zero", "/anon_hugepage", "/SYSV"};
	for (size_t i = 0; i < COUNT_OF(anonymous); i++)
		if (text_starts_with(path, anonymous[i]))
			return false;
	return path[0] == '/' || text_equal(path, "[vdso]");
}

bool mapped_file_matches(const struct raw_map *map, const struct elf_image *image)
{
	if (map->build_id.size)
		return build_id_equal(map->build_id, image->build_id);
	return map->inode == image->identity.inode && map->device == image->identity.device;
}

/* Overlay file systems and btrfs give stat another device than they give a mapping.
 * Our own mapping of the file shows the numbers that the program's would. */
static bool maps_alike(const struct raw_map *map, const struct elf_image *image)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	char *text = (char *)procfs_read(getpid(), "maps", &buffer);
	struct raw_map own;
	for (bool is_executable; procfs_next_map(&text, &own, &is_executable);)
		if (own.start == (uintptr_t)image->bytes.data)
			return own.inode == map->inode && own.device == map->device;
	return false;
}

static struct error *open_regular(const char *candidate, const char *path, int *fd)
{
	// Opening a device or a pipe could disturb it.
	struct stat status;
	if (stat(candidate, &status) != 0)
		return error_system(errno, "%s", path);
	if (!S_ISREG(status.st_mode))
		return error_new(ERROR_UNSUPPORTED, "%s: not a regular file", path);
	*fd = safe_open(candidate, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
	if (*fd >= 0)
		return NULL;
	resource_errors_remember_errno(errno);
	return error_system(errno, "%s", path);
}

static struct error *open_candidate(const char *candidate, const char *path,
				    const struct raw_map *map, struct elf_image **out)
{
	AUTO(close) int fd = -1;
	TRY(open_regular(candidate, path, &fd));
	AUTO(elf_image_free) struct elf_image *image = NULL;
	TRY(elf_image_open_fd(fd, path, &image));
	if (!mapped_file_matches(map, image) && (map->build_id.size || !maps_alike(map, image)))
		return error_new(ERROR_NOT_FOUND, "%s: no longer the file that ran", path);
	*out = TAKE(image);
	return NULL;
}

PRINTF_LIKE(4, 5)
static bool try_candidate(const char *path, const struct raw_map *map, struct elf_image **out,
			  const char *format, ...)
{
	AUTO(free) char *candidate = TEXT_FORMAT_ARGUMENTS(format);
	if (!candidate)
		return false;
	AUTO(error_free) struct error *err = open_candidate(candidate, path, map, out);
	log_at(LOG_FILES, "tried %s: %s", candidate, err ? err->message : "found");
	return !err;
}

/* A memfd, or a file that was deleted while open. */
static bool try_descriptors(uint32_t pid, const char *path, const struct raw_map *map,
			    struct elf_image **out)
{
	char folder_path[32], target[PATH_MAX];
	snprintf(folder_path, sizeof(folder_path), "/proc/%u/fd", pid);
	DIR *folder = opendir(folder_path);
	if (!folder)
		return false;
	bool found = false;
	for (struct dirent *entry; !found && (entry = readdir(folder));) {
		ssize_t length =
			readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1);
		target[MAX(length, 0)] = 0;
		found = text_starts_with(target, path) &&
			try_candidate(path, map, out, "%s/%s", folder_path, entry->d_name);
	}
	closedir(folder);
	return found;
}

struct error *mapped_file_open(uint32_t pid, const struct raw_map *map, struct elf_image **out)
{
	char path[PATH_MAX];
	mapped_file_path(map, path);
	if (try_candidate(path, map, out, "/proc/%u/root%s", pid, path))
		return NULL;
	struct error *err = open_candidate(path, path, map, out);
	if (!err || try_candidate(path, map, out, "/proc/%u/exe", pid) ||
	    try_candidate(path, map, out, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid,
			  map->start, map->end) ||
	    try_descriptors(pid, path, map, out) || loaded_image_rebuild(pid, map, path, out)) {
		error_free(err);
		return NULL;
	}
	return err;
}

struct error *mapped_file_open_data(uint32_t pid, const struct raw_map *map, int *out)
{
	if (!pid)
		return open_regular(map->path, map->path, out);
	AUTO(free) char *in_its_root = text_format("/proc/%u/root%s", pid, map->path);
	if (!in_its_root)
		return error_no_memory();
	AUTO(close) int fd = -1;
	// Once the process is gone, the path can only be tried as our own.
	AUTO(error_free) struct error *is_elsewhere = open_regular(in_its_root, map->path, &fd);
	if (is_elsewhere)
		TRY(open_regular(map->path, map->path, &fd));
	struct stat file;
	if (fstat(fd, &file) != 0 || file.st_ino != map->inode ||
	    (is_elsewhere && file.st_dev != map->device))
		return error_new(ERROR_NOT_FOUND, "%s: no longer the file that was mapped",
				 map->path);
	*out = TAKE_FD(fd);
	return NULL;
}

struct error *mapped_file_open_vdso(uint32_t pid, const struct raw_map *map, struct elf_image **out)
{
	size_t size = map->end - map->start;
	AUTO(free) uint8_t *copy = calloc(1, size);
	if (!copy)
		return error_no_memory();
	// All 64-bit processes have the same one, and ours is still here when they are gone.
	const Elf64_Ehdr *own = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (own && map->start > UINT32_MAX)
		memcpy(copy, own,
		       MIN(size, own->e_shoff + (size_t)own->e_shnum * own->e_shentsize));
	else
		size = procfs_read_memory(pid, map->start, copy, size);
	return elf_image_open_memory((struct bytes){copy, size}, map->path, out);
}

bool mapped_file_bias(const struct raw_map *map, const struct elf_image *image, uint64_t *bias)
{
	uint64_t page = sysconf(_SC_PAGESIZE), map_end = map->file_offset + (map->end - map->start);
	int best = -1;
	for (uint32_t i = 0; i < image->segment_count; i++) {
		const struct elf_segment *segment = &image->segments[i];
		uint64_t segment_end = segment->file_offset + segment->file_size;
		if (segment->type != PT_LOAD || segment->file_offset >= map_end ||
		    segment_end <= map->file_offset)
			continue;
		// Segments can share a page of the file, so the best fit decides.
		int fit = 4 * !!(segment->flags & PF_X) +
			  2 * (segment->file_offset / page * page == map->file_offset) +
			  (roundup(segment_end, page) == map_end);
		if (fit > best) {
			best = fit;
			*bias = map->start - map->file_offset + segment->file_offset -
				segment->elf_addr;
		}
	}
	return best >= 0;
}
