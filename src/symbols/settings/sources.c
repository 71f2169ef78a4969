#include "symbols/settings/sources.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/text/text.h"

void symbol_sources_fini(struct symbol_sources *sources)
{
	vec_fini(&sources->debug_dirs);
	map_set_fini(&sources->maps);
	path_rules_fini(&sources->path_rules);
	arena_fini(&sources->text);
}

static struct error *check_folder(enum setting_kind kind, const char *path)
{
	struct stat status;
	int errnum = stat(path, &status) ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
	return errnum ? error_system(errnum, "%s %s", setting_kind_name(kind), path) : NULL;
}

static struct error *check_debug_file(const char *path)
{
	AUTO(elf_image_free) struct elf_image *image = NULL;
	TRY(elf_image_open(path, &image));
	if (!debug_file_has_dwarf(image) && !elf_image_find_section_type(image, SHT_SYMTAB))
		return error_new(ERROR_NOT_FOUND, "%s has neither debug information nor symbols",
				 path);
	return NULL;
}

static struct error *add_debug_place(struct symbol_sources *sources, const char *path)
{
	const char *copy = arena_strdup(&sources->text, path);
	bool added = copy && vec_push(&sources->debug_dirs, copy);
	sources->settings.search.debug_dirs = sources->debug_dirs.items;
	sources->settings.search.debug_dir_count = sources->debug_dirs.count;
	return added ? NULL : error_no_memory();
}

static struct error *set_sysroot(struct symbol_sources *sources, const char *path)
{
	const char **sysroot = &sources->settings.search.sysroot;
	if (!*sysroot)
		*sysroot = arena_strdup(&sources->text, path);
	return *sysroot ? NULL : error_no_memory();
}

static struct error *add_source(struct symbol_sources *sources, enum setting_kind kind,
				const char *value)
{
	switch (kind) {
	case SETTING_MAP:
		sources->settings.maps = &sources->maps;
		return map_set_add(&sources->maps, value);
	case SETTING_DEBUG_FILE:
		return check_debug_file(value) ?: add_debug_place(sources, value);
	case SETTING_DEBUG_DIR:
		return check_folder(kind, value) ?: add_debug_place(sources, value);
	case SETTING_SYSROOT:
		return check_folder(kind, value) ?: set_sysroot(sources, value);
	case SETTING_SOURCE_PATH:
		sources->settings.path_rules = &sources->path_rules;
		return path_rules_add(&sources->path_rules, value);
	default:
		return NULL;
	}
}

struct error *symbol_sources_add(struct symbol_sources *sources, enum setting_kind kind,
				 const char *value)
{
	TRY(add_source(sources, kind, value));
	sources->settings.given_maps = sources->maps.maps.count;
	sources->settings.given_debug_dirs = sources->debug_dirs.count;
	return NULL;
}

struct error *symbol_sources_add_lasting(struct symbol_sources *sources, enum setting_kind kind,
					 const char *value)
{
	SCOPED(map_fini) struct map map = {0};
	struct stat status = {.st_size = -1};
	if (kind == SETTING_MAP)
		TRY(map_init(&map, value));
	if (map.path && stat(map.path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_new(ERROR_UNSUPPORTED, "%s is not a regular file", map.path);
	// The files of /proc say so too, and some never end. That of the kernel's symbols does.
	if (map.path && status.st_size == 0 && !text_equal(map.path, "/proc/kallsyms"))
		return error_new(ERROR_DAMAGED, "%s is not a mapping file: it is empty", map.path);
	return add_source(sources, kind, value);
}

void symbol_sources_add_saved(struct symbol_sources *sources, const char *profile_path)
{
	SCOPED(settings_file_fini) struct settings_file file = {0};
	AUTO(error_free) struct error *unread = settings_file_read(&file, profile_path);
	if (unread)
		log_at(LOG_NOTICE, "%s", unread->message);
	vec_each(setting, &file.settings) {
		AUTO(error_free)
		struct error *err =
			symbol_sources_add_lasting(sources, setting->kind, setting->value);
		if (err)
			log_at(LOG_NOTICE, "%s: %s; 'sonde symbols remove' drops the setting",
			       file.path, err->message);
	}
	if (profile_path)
		sources->settings.own_maps = sources->maps.maps.count;
}
