#include "symbols/index/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/containers/sort.h"
#include "base/io/file.h"
#include "base/io/file_replace.h"
#include "base/log.h"
#include "base/text/text.h"

enum {
	DEFAULT_LIMIT_MB = 2048,
	MAX_FILES = 2000,
	NAME_DIGITS = 16,
	MIN_INDEXED_BYTES = 512 << 10, // less is decoded within a few milliseconds
	USE_RESOLUTION_SECONDS = 600,
};

/* What runs without an index have spent on a debug file. */
struct usage {
	struct index_key key;
	uint64_t cost;
};

struct cached_file {
	uint64_t last_use, size;
	char name[48];
};

struct error *index_cache_path(const struct elf_image *debug, char **out)
{
	const char *is_off = getenv("SONDE_NO_CACHE");
	if (is_off && *is_off && !text_equal(is_off, "0"))
		return error_new(ERROR_UNSUPPORTED, "SONDE_NO_CACHE turns the index cache off");
	if (!debug->identity.inode)
		return error_new(ERROR_UNSUPPORTED, "%s is not a file", debug->path);
	const char *base = secure_getenv("XDG_CACHE_HOME"), *within = "";
	if (!base || base[0] != '/') {
		base = secure_getenv("HOME");
		within = "/.cache";
	}
	if (!base || base[0] != '/')
		return error_new(ERROR_NOT_FOUND, "the index cache needs XDG_CACHE_HOME or HOME "
						  "set to an absolute path");

	AUTO(free) char *real_path = realpath(debug->path, NULL);
	const char *path = real_path ?: debug->path;
	*out = text_format("%s%s/sonde/index/%0*" PRIx64, base, within, NAME_DIGITS,
			   hash_pair(hash_text(path), debug->identity.device));
	return *out ? NULL : error_no_memory();
}

/* Checksums show damage, but whoever can write to an index chooses our answers. */
static struct error *check_private(const char *path, const struct stat *status)
{
	if (status->st_uid != geteuid())
		return error_new(ERROR_UNSUPPORTED, "%s belongs to another user", path);
	if (!S_ISREG(status->st_mode) || (status->st_mode & (S_IWGRP | S_IWOTH)))
		return error_new(ERROR_UNSUPPORTED, "%s is not a private file", path);
	return NULL;
}

struct error *index_cache_map(const char *path, struct bytes *out)
{
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0)
		return error_system(errno, "%s", path);
	TRY(check_private(path, &status));
	if (time(NULL) - status.st_mtime > USE_RESOLUTION_SECONDS)
		futimens(fd, NULL);
	TRY(file_map_fd(fd, path, out));
	struct error *err = file_mapping_secure(*out, fd);
	if (err)
		file_unmap(out);
	return err;
}

static uint64_t cache_limit(void)
{
	const char *text = getenv("SONDE_CACHE_MB") ?: "";
	char *end;
	uint64_t megabytes = strtoull(text, &end, 10);
	return (end == text || *end ? DEFAULT_LIMIT_MB : MIN(megabytes, UINT32_MAX)) << 20;
}

/* A write past RLIMIT_FSIZE would kill the process. */
static uint64_t file_limit(void)
{
	struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
	getrlimit(RLIMIT_FSIZE, &limit);
	return MIN(cache_limit(), limit.rlim_cur);
}

/* Under sudo HOME may still be the user's, who could not remove root's files from it, and whose
 * links could send them anywhere. */
static struct error *make_folders(const char *path)
{
	AUTO(free) char *above = strdup(path);
	if (!above)
		return error_no_memory();
	bool is_nearest = true; // of the folders that exist
	for (char *slash; geteuid() == 0 && (slash = strrchr(above, '/'));) {
		struct stat status;
		*slash = '\0';
		if (lstat(above, &status) != 0)
			continue;
		bool is_foreign_link = S_ISLNK(status.st_mode) && status.st_uid != 0;
		if (is_foreign_link ||
		    (is_nearest && stat(above, &status) == 0 && status.st_uid != 0))
			return error_new(ERROR_UNSUPPORTED, "%s belongs to another user", above);
		is_nearest = false;
	}
	return file_make_parents(path);
}

/* Removes the least recently used of our files, but never `kept`, until the rest fit. */
static void trim_folder(const char *kept)
{
	AUTO(free) char *folder = strndup(kept, text_base_name(kept) - kept);
	DIR *dir = folder ? opendir(folder) : NULL;
	if (!dir)
		return;
	SCOPED(vec_fini) VEC(struct cached_file) files = {0};
	uint64_t total = 0;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		struct cached_file file = {0};
		struct stat status;
		size_t length = strlen(entry->d_name);
		if (strspn(entry->d_name, "0123456789abcdef") != NAME_DIGITS ||
		    length >= sizeof(file.name) ||
		    fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
			continue;
		file.last_use = status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
		total += file.size = status.st_size;
		memcpy(file.name, entry->d_name, length);
		if (!text_equal(file.name, text_base_name(kept)) && !vec_push(&files, file))
			break;
	}
	uint64_t limit = cache_limit();
	if (sort_by_key(files.items, files.count, sizeof(*files.items)))
		for (uint32_t i = 0;
		     i < files.count && (total > limit || files.count - i > MAX_FILES);
		     total -= files.items[i++].size)
			unlinkat(dirfd(dir), files.items[i].name, 0);
	closedir(dir);
}

/* There is no fsync: what a crash leaves half written fails its checksums. */
struct error *index_cache_store(const char *path, struct index_recipe recipe,
				struct dwarf_source *source)
{
	AUTO(free) char *temporary = text_format("%s.new-XXXXXX", path);
	if (!temporary)
		return error_no_memory();
	TRY(make_folders(temporary));
	int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return error_system(errno, "writing %s", path);
	struct error *err = index_write(source, recipe, fd, path, file_limit());
	if ((close(fd) != 0 || (!err && rename(temporary, path) != 0)) && !err)
		err = error_system(errno, "writing %s", path);
	if (err)
		unlink(temporary);
	else
		trim_folder(path);
	return err;
}

/* Per byte of .debug_info, decoding costs about twice what inflating or writing does. */
static uint64_t cost_of_run(struct dwarf_effort effort)
{
	return effort.inflated + 2 * effort.decoded;
}

static uint64_t cost_of_index(struct dwarf_effort effort)
{
	return effort.total + 2 * (effort.total - effort.decoded);
}

/* The rule for renting or buying: it never costs more than twice the best choice in hindsight. */
static struct error *count_or_store(const char *path, struct index_key key,
				    struct dwarf_source *source)
{
	AUTO(free) char *usage_path = text_format("%s.usage", path);
	if (!usage_path)
		return error_no_memory();
	TRY(make_folders(usage_path));
	// The lock lets one of many processes build the index, while the others leave.
	AUTO(close)
	int fd = open(usage_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0 ||
	    (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK))
		return error_system(errno, "%s", usage_path);
	TRY(check_private(usage_path, &status));

	struct usage usage;
	bool is_new = read(fd, &usage, sizeof(usage)) != sizeof(usage);
	if (is_new || memcmp(&usage.key, &key, sizeof(key)) != 0)
		usage = (struct usage){.key = key};
	struct dwarf_effort effort = dwarf_source_effort(source);
	usage.cost += cost_of_run(effort);
	bool pays = usage.cost >= cost_of_index(effort);
	if (pays)
		usage.cost = 0;
	if (pwrite(fd, &usage, sizeof(usage), 0) != sizeof(usage))
		return error_system(errno, "writing %s", usage_path);
	if (is_new)
		trim_folder(usage_path);
	if (!pays)
		return NULL;
	TRY(index_cache_store(path, (struct index_recipe){.key = key}, source));
	log_at(LOG_FILES, "index %s: written", path);
	unlink(usage_path);
	return NULL;
}

void index_cache_store_if_worthwhile(const char *path, struct index_key key,
				     struct dwarf_source *source)
{
	if (dwarf_source_effort(source).total < MIN_INDEXED_BYTES || dwarf_source_problem(source) ||
	    file_limit() < MIN_INDEXED_BYTES)
		return;
	AUTO(error_free) struct error *err = count_or_store(path, key, source);
	if (err)
		log_at(LOG_FILES, "no index is written: %s", err->message);
}
