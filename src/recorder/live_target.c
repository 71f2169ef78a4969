#include "recorder/live_target.h"

#include <errno.h>

#include "base/io/file.h"
#include "base/log.h"
#include "base/text/text.h"
#include "os/procfs.h"
#include "process/jit_code.h"
#include "recorder/mapped_file.h"
#include "recorder/perf_map_folders.h"

static void add_found_map(struct target *target, int fd, const char *name)
{
	AUTO(error_free)
	struct error *err = map_set_add_found(&target->found_maps, fd, name, target->pid);
	if (err)
		log_at(LOG_NOTICE, "%s", err->message);
}

static struct error *find_perf_map(struct target *target)
{
	SCOPED(perf_map_folders_fini) struct perf_map_folders map_folders = {0};
	TRY(perf_map_folders_add(&map_folders, 0, target->pid, NO_INDEX));
	AUTO(close) int fd = perf_map_folders_open(&map_folders, 0);
	char name[32];
	snprintf(name, sizeof(name), "/tmp/perf-%u.map", map_folders.map_folders.items[0].own_pid);
	if (fd >= 0)
		add_found_map(target, fd, name);
	return NULL;
}

/* A runtime maps its jitdump to say where it is. */
static void find_jitdump(struct target *target, const struct raw_map *map)
{
	AUTO(close) int fd = -1;
	AUTO(error_free) struct error *err = mapped_file_open_data(target->pid, map, &fd);
	if (err)
		log_at(LOG_NOTICE, "%s", err->message);
	else
		add_found_map(target, fd, map->path);
}

static struct error *add_file(struct target *target, const struct raw_map *map,
			      struct mapping *mapping)
{
	bool is_vdso = map->path[0] != '/';
	char path[PATH_MAX];
	struct target_module *module;
	TRY(target_add_module(target, mapped_file_path(map, path),
			      is_vdso ? PROFILE_MODULE_VDSO : PROFILE_MODULE_FILE, &module));
	module->settings.search.root = arena_format(&module->text, "/proc/%u/root", target->pid);
	mapping->bias = map->start - map->file_offset;

	struct elf_image *image = NULL;
	module->failure = is_vdso ? mapped_file_open_vdso(target->pid, map, &image)
				  : mapped_file_open(target->pid, map, &image);
	if (!image)
		return NULL;
	mapped_file_bias(map, image, &mapping->bias);
	return module_new(image, &module->settings, &module->module);
}

static struct error *add_code(struct target *target, const struct raw_map *map)
{
	struct mapping mapping = {
		.start = map->start, .end = map->end, .module_id = target->modules.count};
	struct target_module *module;
	if (jit_code_is_dump(map->path)) {
		find_jitdump(target, map);
		return NULL;
	}
	if (text_equal(map->path, "[vdso]") || (map->path[0] == '/' && map->inode))
		TRY(add_file(target, map, &mapping));
	else
		TRY(target_add_module(target, "[jit]", PROFILE_MODULE_ANONYMOUS, &module));

	// A memfd or the like that holds no ELF file backs generated code.
	module = *vec_last(&target->modules);
	if (module->failure &&
	    (text_starts_with(map->path, "/memfd:") || text_starts_with(map->path, "/dev/"))) {
		error_free(TAKE(module->failure));
		module->kind = PROFILE_MODULE_ANONYMOUS;
		mapping.bias = 0;
	}
	return address_space_map(&target->space, &mapping);
}

struct error *target_use_live_process(struct target *target)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%u/maps", target->pid);
	SCOPED(buffer_fini) struct buffer maps = {0};
	struct error *err = file_read(path, SIZE_MAX, &maps);
	if (err && err->errnum == ENOENT) {
		error_free(err);
		return error_new(ERROR_NOT_FOUND, "there is no process %u", target->pid);
	}
	TRY(err && err->errnum == EACCES ? error_advise(err, "run as the process's user") : err);

	SCOPED(buffer_fini) struct buffer status = {0};
	target->pid = procfs_status_number(procfs_read(target->pid, "status", &status), "Tgid:", 10,
					   target->pid);
	target->has_mappings = true;
	char *text = (char *)buffer_text(&maps);
	struct raw_map map;
	for (bool is_executable; procfs_next_map(&text, &map, &is_executable);)
		if (is_executable)
			TRY(add_code(target, &map));
	return find_perf_map(target);
}
