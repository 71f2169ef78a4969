#include "recorder/module_registry.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file_map.h"
#include "base/log.h"
#include "base/text.h"
#include "os/resource_errors.h"
#include "recorder/mapped_file.h"

enum { LARGEST_COPY = 32 << 20, ALL_COPIES = 128 << 20 };

static void open_debug_files(void *context, const char *root)
{
	const struct module_registry *registry = context;
	vec_each(entry, &registry->modules)
		if (entry->is_sampled && module_settings(entry->module)->search.root == root)
			module_debug_image(entry->module);
}

void module_registry_init(struct module_registry *registry, struct profile *profile,
			  const struct symbol_settings *settings)
{
	*registry =
		(struct module_registry){profile, settings, .roots = {open_debug_files, registry}};
}

void module_registry_fini(struct module_registry *registry)
{
	vec_each(entry, &registry->modules) {
		// If it mattered that one was truncated, its frames have said so.
		error_free(entry->module ? module_check_unchanged(entry->module) : NULL);
		module_free(entry->module);
	}
	vec_fini(&registry->modules);
	foreign_roots_fini(&registry->roots);
	hash_index_fini(&registry->by_path);
}

static struct error *add_row(struct module_registry *registry, const char *path,
			     enum profile_module_kind kind, uint32_t *out)
{
	struct profile_module row = {
		.kind = kind, .address_kind = PROFILE_ADDRESS_RUNTIME, .process = NO_INDEX};
	TRY(profile_intern_string(registry->profile, path, &row.path));
	*out = registry->profile->modules.count;
	// Each process has an anonymous module of its own, which is never looked up by name.
	if (!vec_resize(&registry->modules, *out + 1) ||
	    !vec_push(&registry->profile->modules, row) ||
	    (kind != PROFILE_MODULE_ANONYMOUS &&
	     !hash_index_add(&registry->by_path, hash_u64(row.path), *out)))
		return error_no_memory();
	return NULL;
}

struct error *module_registry_special(struct module_registry *registry, const char *name,
				      enum profile_module_kind kind, uint32_t *out)
{
	profile_string path;
	TRY(profile_intern_string(registry->profile, name, &path));
	hash_index_each(row, &registry->by_path, hash_u64(path)) {
		if (registry->profile->modules.items[row].path == path) {
			*out = row;
			return NULL;
		}
	}
	return add_row(registry, name, kind, out);
}

static bool is_intact(const struct module *module)
{
	AUTO(error_free) struct error *err = elf_image_check_unchanged(module_image(module));
	return !err;
}

/* `cp` keeps the inode, which is all that tells files without a build id apart. */
static bool was_overwritten(const struct elf_image *image)
{
	struct stat now;
	return image->identity.inode && stat(image->path, &now) == 0 &&
	       now.st_dev == image->identity.device && now.st_ino == image->identity.inode &&
	       now.st_mtim.tv_sec * NS_PER_SECOND + now.st_mtim.tv_nsec !=
		       image->identity.modified_ns;
}

static bool row_serves(const struct module_registry *registry, uint32_t row,
		       const struct raw_map *map)
{
	const struct registered_module *entry = &registry->modules.items[row];
	const struct profile_module *stored = &registry->profile->modules.items[row];
	if (stored->kind == PROFILE_MODULE_VDSO)
		return !entry->module ||
		       module_image(entry->module)->is_64bit == (map->start > UINT32_MAX);
	if (entry->module && !registry->past && !is_intact(entry->module))
		return false;
	char id[BUILD_ID_TEXT_SIZE];
	if (map->build_id.size)
		return text_equal(build_id_format(map->build_id, id),
				  profile_text(registry->profile, stored->build_id));
	bool same_inode = entry->device == map->device && entry->inode == map->inode;
	if (!entry->module)
		return same_inode;
	const struct elf_image *image = module_image(entry->module);
	return (same_inode || mapped_file_matches(map, image)) && !was_overwritten(image);
}

/* Takes the image, which is NULL for a file that could not be read. */
static struct error *add_file(struct module_registry *registry, uint32_t pid, const char *path,
			      const struct raw_map *map, struct elf_image *image, uint32_t *out)
{
	AUTO(module_free) struct module *module = NULL;
	if (image) {
		struct symbol_settings settings = *registry->settings;
		settings.search.root =
			registry->past ? NULL : foreign_roots_find(&registry->roots, pid);
		TRY(module_new(image, &settings, &module));
	}
	TRY(add_row(registry, path, path[0] == '/' ? PROFILE_MODULE_FILE : PROFILE_MODULE_VDSO,
		    out));
	registry->modules.items[*out] =
		(struct registered_module){TAKE(module), map->device, map->inode};

	struct profile_module *row = &registry->profile->modules.items[*out];
	struct file_identity identity =
		image ? image->identity : (struct file_identity){map->device, map->inode};
	row->device = identity.device;
	row->inode = identity.inode;
	row->mtime_ns = identity.modified_ns;
	if (registry->past && !image && !map->build_id.size)
		row->mtime_ns = MTIME_OF_UNKNOWN_BUILD;
	row->size = identity.size;
	row->address_kind = image ? PROFILE_ADDRESS_ELF : PROFILE_ADDRESS_FILE_OFFSET;
	char id[BUILD_ID_TEXT_SIZE];
	build_id_format(image ? image->build_id : map->build_id, id);
	log_at(LOG_FILES, "module %s, build id %s", path, *id ? id : "none");
	return profile_intern_string(registry->profile, id, &row->build_id);
}

static struct error *open_image(const struct module_registry *registry, uint32_t pid,
				const struct raw_map *map, struct elf_image **out)
{
	if (registry->past)
		return registry->past->open_file(registry->past->context, map, out);
	return map->path[0] == '/' ? mapped_file_open(pid, map, out)
				   : mapped_file_open_vdso(pid, map, out);
}

/* Leaves *out alone for a file that only backs generated code. */
static struct error *find_file(struct module_registry *registry, uint32_t pid,
			       const struct raw_map *map, uint32_t *out)
{
	char path[PATH_MAX];
	profile_string interned;
	TRY(profile_intern_string(registry->profile, mapped_file_path(map, path), &interned));
	hash_index_each(row, &registry->by_path, hash_u64(interned)) {
		if (registry->profile->modules.items[row].path == interned &&
		    row_serves(registry, row, map)) {
			*out = row;
			return NULL;
		}
	}
	struct elf_image *image = NULL;
	AUTO(error_free) struct error *err = open_image(registry, pid, map, &image);
	resource_errors_remember(err);
	if (err && !map->build_id.size && !text_equal(path, map->path) &&
	    (text_starts_with(path, "/memfd:") || text_starts_with(path, "/dev/shm/")))
		return NULL;
	if (err)
		log_at(LOG_FILES, "%s", err->message);
	return add_file(registry, pid, path, map, image, out);
}

static bool names_a_file(const char *path)
{
	static const char *const anonymous[] = {"//", "/dev/zero", "/anon_hugepage", "/SYSV"};
	for (size_t i = 0; i < COUNT_OF(anonymous); i++)
		if (text_starts_with(path, anonymous[i]))
			return false;
	return path[0] == '/' || text_equal(path, "[vdso]");
}

struct error *module_registry_identify(struct module_registry *registry,
				       struct task_process *process, const struct raw_map *map,
				       struct mapping *out)
{
	*out = (struct mapping){.start = map->start, .end = map->end, .module_row = NO_INDEX};
	if (names_a_file(map->path))
		TRY(find_file(registry, process->pid, map, &out->module_row));
	if (out->module_row != NO_INDEX) {
		out->module = registry->modules.items[out->module_row].module;
		out->bias = map->start - map->file_offset;
		if (!out->module || mapped_file_bias(map, module_image(out->module), &out->bias))
			return NULL;
	}
	*out = (struct mapping){.start = map->start, .end = map->end, .is_anonymous = true};
	return module_registry_anonymous(registry, process, &out->module_row);
}

struct error *module_registry_anonymous(struct module_registry *registry,
					struct task_process *process, uint32_t *row)
{
	if (process->anonymous_row == NO_INDEX) {
		TRY(add_row(registry, "[jit]", PROFILE_MODULE_ANONYMOUS, &process->anonymous_row));
		vec_last(&registry->profile->modules)->process = process->row;
	}
	*row = process->anonymous_row;
	return NULL;
}

void module_registry_note_sampled(struct module_registry *registry, uint32_t row)
{
	struct registered_module *entry = &registry->modules.items[row];
	if (entry->is_sampled || !entry->module || registry->past)
		return;
	entry->is_sampled = true;
	// Package managers rename a new file over the old, which our mapping survives.
	const struct elf_image *image = module_image(entry->module);
	if (!image->is_mapped || text_starts_with(image->path, "/usr/") ||
	    image->bytes.size > LARGEST_COPY ||
	    registry->copied_bytes + image->bytes.size > ALL_COPIES)
		return;
	if (is_intact(entry->module) && file_mapping_detach(image->bytes))
		registry->copied_bytes += image->bytes.size;
}

struct module *module_registry_held(const struct module_registry *registry, uint32_t row)
{
	const struct registered_module *entry =
		row < registry->modules.count ? &registry->modules.items[row] : NULL;
	return entry && entry->module && is_intact(entry->module) ? entry->module : NULL;
}
