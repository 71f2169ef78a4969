#include "formats/import/perf/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "process/frame_names.h"
#include "record/mapped_file.h"
#include "symbols/gap.h"
#include "symbols/map_file.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define RUNNING_KALLSYMS "/proc/kallsyms"

enum {
	LARGEST_VDSO = 1 << 20,
	LARGEST_NOTES = 1 << 16,
	SYMBOL_SEARCH_LINES = 4096,
	FINISHING_SECONDS = 60, // perf may take this long to close its file
};

void perf_files_init(struct perf_files *files, const struct import *import,
		     const struct perf_header *header)
{
	*files = (struct perf_files){import, header, .owner = geteuid()};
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

static bool is_this_machine(const struct perf_header *header)
{
	struct utsname here;
	return header->host && header->release && uname(&here) == 0 &&
	       text_equal(header->host, here.nodename) && text_equal(header->release, here.release);
}

/* For the caller to free; NULL if there is no such path. */
static char *cache_path(struct bytes build_id, const char *name)
{
	char id[BUILD_ID_TEXT_SIZE];
	const char *cache = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	if (build_id.size < 2 || !(cache || home))
		return NULL;
	build_id_format(build_id, id);
	return text_format("%s%s/.build-id/%.2s/%s/%s", cache ?: home, cache ? "" : "/.debug", id,
			   id + 2, name);
}

/* An inode's number comes back when a file is rebuilt, so its time counts too. Its device does not:
 * on overlay file systems and btrfs, stat and the kernel's records differ on that. */
static bool is_the_file(const struct perf_files *files, const struct raw_map *map,
			const struct elf_image *image, bool is_vouched_for)
{
	if (map->build_id.size)
		return build_id_equal(map->build_id, image->build_id);
	return is_vouched_for || (map->inode && map->inode == image->identity.inode &&
				  image->identity.modified_ns <= written_ns(files));
}

/* Takes `candidate` over. */
static bool try_file(const struct perf_files *files, const struct raw_map *map, char *candidate,
		     bool is_vouched_for, struct elf_image **out)
{
	AUTO(free) char *owned = candidate;
	char path[PATH_MAX];
	struct stat status;
	// Opening a device or a pipe could disturb it.
	if (!owned || stat(owned, &status) != 0 || !S_ISREG(status.st_mode))
		return false;
	AUTO(close) int fd = open(owned, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	AUTO(elf_image_free) struct elf_image *image = NULL;
	if (fd >= 0)
		error_free(elf_image_open_fd(fd, mapped_file_path(map, path), &image));
	*out = image && is_the_file(files, map, image, is_vouched_for) ? TAKE(image) : NULL;
	log_at(LOG_FILES, "tried %s: %s", owned, *out ? "found" : "not the file that ran");
	return *out;
}

static bool try_own_vdso(const struct perf_files *files, const struct raw_map *map,
			 struct elf_image **out)
{
	AUTO(elf_image_free) struct elf_image *image = NULL;
	if (map->start > UINT32_MAX && map->end - map->start <= LARGEST_VDSO)
		error_free(mapped_file_open_vdso(0, map, &image));
	bool is_same = image && (map->build_id.size ? build_id_equal(map->build_id, image->build_id)
						    : is_this_machine(files->header));
	*out = is_same ? TAKE(image) : NULL;
	return *out;
}

struct error *perf_files_open(const struct perf_files *files, const struct raw_map *map,
			      struct elf_image **out)
{
	char path[PATH_MAX];
	mapped_file_path(map, path);
	const char *sysroot = files->import->settings->search.sysroot;
	bool is_found;
	if (path[0] != '/')
		is_found = try_own_vdso(files, map, out) ||
			   try_file(files, map, cache_path(map->build_id, "vdso"), false, out);
	else
		is_found = (sysroot &&
			    try_file(files, map, text_format("%s%s", sysroot, path), true, out)) ||
			   try_file(files, map, strdup(path), false, out) ||
			   try_file(files, map, cache_path(map->build_id, "elf"), false, out);
	return is_found ? NULL
			: error_new(ERROR_NOT_FOUND, "%s: the build that ran is not here", path);
}

int perf_files_open_map(const struct perf_files *files, uint32_t pid)
{
	if (!is_this_machine(files->header))
		return -1;
	const struct profile_run *run = &files->import->profile->runs.items[0];
	uint64_t longest = run->duration_ns + FINISHING_SECONDS * NS_PER_SECOND;
	AUTO(close) int folder = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	return perf_map_open(folder, pid, files->owner,
			     written_ns(files) - MIN(longest, written_ns(files)));
}

/* perf appends the symbol to the mapping's name, and gives its address as the file offset. */
void perf_files_map_kernel(struct perf_files *files, const struct raw_map *map)
{
	if (!text_starts_with(map->path, KERNEL_NAME))
		return;
	snprintf(files->kernel_symbol, sizeof(files->kernel_symbol), " %s\n",
		 map->path + strlen(KERNEL_NAME));
	files->kernel = (struct raw_map){map->start, map->end, map->file_offset};
	if (map->build_id.size)
		files->kernel.build_id = (struct bytes){
			memcpy(files->kernel_build_id, map->build_id.data, map->build_id.size),
			map->build_id.size};
}

/* Where a list of the kernel's symbols has the one that the recording placed, or 0. */
static uint64_t find_kernel_symbol(const struct perf_files *files, const char *path)
{
	FILE *list = path && files->kernel.file_offset ? fopen(path, "re") : NULL;
	if (!list)
		return 0;
	uint64_t address = 0;
	char line[256];
	for (int i = 0; !address && i < SYMBOL_SEARCH_LINES && fgets(line, sizeof(line), list); i++)
		if (text_ends_with(line, files->kernel_symbol))
			address = strtoull(line, NULL, 16);
	fclose(list);
	return address;
}

static bool is_the_running_kernel(const struct perf_files *files, struct bytes build_id)
{
	SCOPED(buffer_fini) struct buffer notes = {0};
	error_free(file_read("/sys/kernel/notes", LARGEST_NOTES, &notes));
	if (!build_id.size || !notes.size)
		return is_this_machine(files->header);
	return memmem(notes.data, notes.size, build_id.data, build_id.size);
}

/* *slide is how much higher the symbols lie than in the recording: each boot moves the kernel. */
static struct error *open_kernel_symbols(const struct perf_files *files, struct provider **out,
					 uint64_t *slide)
{
	struct bytes build_id = files->kernel.build_id.size
					? files->kernel.build_id
					: perf_header_build_id(files->header, KERNEL_NAME);
	AUTO(free) char *cached = cache_path(build_id, "kallsyms");
	uint64_t address = is_the_running_kernel(files, build_id)
				   ? find_kernel_symbol(files, RUNNING_KALLSYMS)
				   : 0;
	bool is_running = address;
	address = address ?: find_kernel_symbol(files, cached);
	*slide = address - files->kernel.file_offset;
	if (!address)
		return error_new(ERROR_NOT_FOUND, "neither " RUNNING_KALLSYMS
						  " nor perf's cache has that kernel's symbols");
	if (is_running)
		return kallsyms_read(out);
	AUTO(close) int fd = open(cached, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? error_system(errno, "%s", cached) : map_file_read(fd, cached, out);
}

static struct error *name_kernel_frames(const struct perf_files *files, uint32_t module,
					struct provider *symbols, uint64_t slide, enum lack *lack)
{
	struct profile *profile = files->import->profile;
	SCOPED(frame_namer_fini) struct frame_namer namer = {0};
	TRY(frame_namer_init(&namer, profile));
	vec_each(frame, &profile->frames) {
		if (frame->module != module)
			continue;
		struct symbol_answer answer;
		struct choice choice = {.addr = frame->address, .best = &answer};
		// Its modules do not move by the same amount.
		if (symbols && (!slide || (files->kernel.start <= frame->address &&
					   frame->address < files->kernel.end)))
			choice_ask(&choice, symbols->ops->name, symbols, slide);
		TRY(frame_namer_apply(&namer, &choice, 0, frame));
		*lack = MAX(*lack, choice_has_name(&choice) ? LACKS_LINE : LACKS_NAME);
	}
	return NULL;
}

struct error *perf_files_name_kernel(const struct perf_files *files)
{
	struct profile *profile = files->import->profile;
	vec_each(module, &profile->modules) {
		if (module->kind != PROFILE_MODULE_KERNEL)
			continue;
		struct provider *symbols = NULL;
		uint64_t slide;
		enum lack lack = LACKS_NOTHING;
		AUTO(error_free)
		struct error *why_not = open_kernel_symbols(files, &symbols, &slide);
		struct error *err = name_kernel_frames(files, module - profile->modules.items,
						       symbols, slide, &lack);
		provider_free(symbols);
		TRY(err);
		struct gap gap = gap_in_kernel(lack, NULL);
		AUTO(free)
		char *detail =
			why_not ? text_format("%s (%s)", gap.detail, why_not->message) : NULL;
		TRY(profile_intern_string(profile, gap.reason, &module->symbol_reason));
		TRY(profile_intern_string(profile, detail ?: gap.detail, &module->symbol_detail));
		TRY(profile_intern_string(profile, gap.advice, &module->symbol_advice));
	}
	return NULL;
}
