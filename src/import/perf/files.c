#include "import/perf/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/io/file.h"
#include "base/log.h"
#include "base/text/text.h"
#include "recorder/mapped_file.h"
#include "symbols/maps/map_file.h"

enum {
	LARGEST_VDSO = 1 << 20,
	FINISHING_SECONDS = 60, // perf may take this long to close its file
};

void perf_files_init(struct perf_files *files, const struct import *import,
		     const struct perf_header *header)
{
	*files = (struct perf_files){.import = import, .header = header, .owner = geteuid()};
	clock_gettime(CLOCK_REALTIME, &files->written);
	struct stat status;
	if (stat(import->path, &status) == 0 && S_ISREG(status.st_mode)) {
		files->written = status.st_mtim;
		files->owner = status.st_uid;
	}
}

static uint64_t written_ns(const struct perf_files *files)
{
	return files->written.tv_sec * NS_PER_SECOND + files->written.tv_nsec;
}

bool perf_is_this_machine(const struct perf_header *header)
{
	struct utsname here;
	return header->host && header->release && uname(&here) == 0 &&
	       text_equal(header->host, here.nodename) && text_equal(header->release, here.release);
}

bool perf_cache_path(struct bytes build_id, const char *name, char out[static PATH_MAX])
{
	char id[BUILD_ID_TEXT_SIZE];
	const char *cache = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	if (build_id.size < 2 || !(cache || home))
		return false;
	build_id_format(build_id, id);
	return snprintf(out, PATH_MAX, "%s%s/.build-id/%.2s/%s/%s", cache ?: home,
			cache ? "" : "/.debug", id, id + 2, name) < PATH_MAX;
}

/* The search for the file behind one mapping. */
struct search {
	const struct perf_files *files;
	const struct raw_map *map;
	char path[PATH_MAX];
	struct elf_image *found;
	struct error *obstacle; // the first that kept us from looking at a candidate
};

/* An inode's number comes back when a file is rebuilt, so its time counts too. Its device does not:
 * on overlay file systems and btrfs, stat and the kernel's records differ on that. */
static bool is_the_file(const struct search *search, const struct elf_image *image,
			bool is_vouched_for)
{
	const struct raw_map *map = search->map;
	if (map->build_id.size)
		return build_id_equal(map->build_id, image->build_id);
	return is_vouched_for || (map->inode && map->inode == image->identity.inode &&
				  image->identity.modified_ns <= written_ns(search->files));
}

static bool try_path(struct search *search, const char *path, bool is_vouched_for)
{
	AUTO(close) int fd = -1;
	AUTO(elf_image_free) struct elf_image *image = NULL;
	AUTO(error_free)
	struct error *err =
		file_open_regular(path, &fd) ?: elf_image_open_fd(fd, search->path, &image);
	search->found = !err && is_the_file(search, image, is_vouched_for) ? TAKE(image) : NULL;
	const char *verdict = search->found ? "found" : "not the file that ran";
	log_at(LOG_FILES, "tried %s: %s", path, err ? err->message : verdict);
	if (err && (err->code == ERROR_NO_MEMORY || (err->errnum && err->errnum != ENOENT)))
		error_keep_first(&search->obstacle, TAKE(err));
	return search->found;
}

static bool try_own_vdso(struct search *search)
{
	const struct raw_map *map = search->map;
	AUTO(elf_image_free) struct elf_image *image = NULL;
	if (map->start > UINT32_MAX && map->end - map->start <= LARGEST_VDSO)
		error_free(mapped_file_open_vdso(0, map, &image));
	bool is_same = image && (map->build_id.size ? build_id_equal(map->build_id, image->build_id)
						    : perf_is_this_machine(search->files->header));
	search->found = is_same ? TAKE(image) : NULL;
	return search->found;
}

static bool try_places(struct search *search)
{
	const char *sysroot = search->files->import->settings->search.sysroot;
	bool is_file = search->path[0] == '/';
	char cached[PATH_MAX], in_sysroot[2 * PATH_MAX];
	bool has_cached = perf_cache_path(search->map->build_id, is_file ? "elf" : "vdso", cached);
	if (!is_file)
		return try_own_vdso(search) || (has_cached && try_path(search, cached, false));
	snprintf(in_sysroot, sizeof(in_sysroot), "%s%s", sysroot ?: "", search->path);
	return (sysroot && try_path(search, in_sysroot, true)) ||
	       try_path(search, search->path, false) ||
	       (has_cached && try_path(search, cached, false));
}

struct error *perf_files_open(const struct perf_files *files, const struct raw_map *map,
			      struct elf_image **out)
{
	struct search search = {.files = files, .map = map};
	mapped_file_path(map, search.path);
	if (!try_places(&search))
		return search.obstacle
			       ?: error_new(ERROR_NOT_FOUND, "%s: the build that ran is not here",
					    search.path);
	error_free(search.obstacle);
	*out = search.found;
	return NULL;
}

int perf_files_open_map(const struct perf_files *files, uint32_t pid)
{
	if (!perf_is_this_machine(files->header))
		return -1;
	const struct profile_run *run = &files->import->profile->runs.items[0];
	uint64_t longest = run->duration_ns + FINISHING_SECONDS * NS_PER_SECOND;
	AUTO(close) int folder = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	return perf_map_open(folder, pid, files->owner,
			     written_ns(files) - MIN(longest, written_ns(files)));
}
