#include "recorder/module_registry.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/io/file_map.h"
#include "base/log.h"
#include "base/text/text.h"
#include "os/resource_errors.h"
#include "recorder/mapped_file.h"

enum { LARGEST_COPY = 32 << 20, ALL_COPIES = 128 << 20 };

// So that a program that is run again and again is not parsed again each time.
static const uint64_t longest_idle_ns = 60 * NS_PER_SECOND;

static void open_debug_files(void *context, const char *root)
{
	const struct module_registry *registry = context;
	vec_each(entry, &registry->modules)
		if (entry->is_sampled && module_settings(entry->module)->search.root == root)
			module_debug_image(entry->module);
}

void module_registry_init(struct module_registry *registry, const struct symbol_settings *settings,
			  const struct past_run *past)
{
	*registry = (struct module_registry){
		.settings = settings,
		.past = past,
		.roots = {.before_release = open_debug_files, .context = registry}};
}

static void close_module(struct module *module)
{
	// If it mattered that one was truncated, its frames have said so.
	error_free(module_check_unchanged(module));
	module_free(module);
}

void module_registry_fini(struct module_registry *registry)
{
	vec_each(entry, &registry->modules)
		if (entry->module && entry == &registry->modules.items[entry->owner])
			close_module(entry->module);
	vec_fini(&registry->modules);
	foreign_roots_fini(&registry->roots);
	hash_index_fini(&registry->by_path);
	hash_index_fini(&registry->by_size);
	arena_fini(&registry->text);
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

static bool entry_serves(const struct module_registry *registry,
			 const struct registered_module *entry, const struct raw_map *map)
{
	if (entry->is_released)
		return false;
	if (entry->path[0] != '/')
		return !entry->module ||
		       module_image(entry->module)->is_64bit == (map->start > UINT32_MAX);
	if (entry->module && !registry->past && !is_intact(entry->module))
		return false;
	char id[BUILD_ID_TEXT_SIZE];
	if (map->build_id.size)
		return text_equal(build_id_format(map->build_id, id), entry->build_id);
	bool same_inode = entry->device == map->device && entry->inode == map->inode;
	if (!entry->module)
		return same_inode;
	const struct elf_image *image = module_image(entry->module);
	return (same_inode || mapped_file_matches(map, image)) && !was_overwritten(image);
}

/* Takes the image. A file is parsed once, under however many paths it is mapped. */
static struct error *find_or_make_module(struct module_registry *registry, uint32_t pid,
					 struct elf_image *image, struct registered_module *entry)
{
	struct symbol_settings settings = *registry->settings;
	settings.search.root = registry->past ? NULL : foreign_roots_find(&registry->roots, pid);
	uint32_t hash = hash_u64(image->bytes.size);
	hash_index_each(id, &registry->by_size, hash) {
		struct module *earlier = registry->modules.items[id].module;
		if (earlier && elf_image_is_same(module_image(earlier), image) &&
		    module_settings(earlier)->search.root == settings.search.root &&
		    is_intact(earlier)) {
			elf_image_free(image);
			entry->module = earlier;
			entry->owner = id;
			return NULL;
		}
	}
	TRY(module_new(image, &settings, &entry->module));
	return hash_index_add(&registry->by_size, hash, entry->owner) ? NULL : error_no_memory();
}

/* Takes the image, which is NULL for a file that could not be read. */
static struct error *add_file(struct module_registry *registry, uint32_t pid, const char *path,
			      const struct raw_map *map, struct elf_image *image, uint32_t *out)
{
	char id[BUILD_ID_TEXT_SIZE];
	build_id_format(image ? image->build_id : map->build_id, id);
	log_at(LOG_FILES, "module %s, build id %s", path, *id ? id : "none");
	*out = registry->modules.count;
	struct registered_module entry = {.path = arena_strdup(&registry->text, path),
					  .build_id = arena_strdup(&registry->text, id),
					  .device = map->device,
					  .inode = map->inode,
					  .owner = *out};
	if (!entry.path || !entry.build_id || !vec_push(&registry->modules, entry) ||
	    !hash_index_add(&registry->by_path, hash_text(path), *out)) {
		elf_image_free(image);
		return error_no_memory();
	}
	return image ? find_or_make_module(registry, pid, image, vec_last(&registry->modules))
		     : NULL;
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
	mapped_file_path(map, path);
	hash_index_each(id, &registry->by_path, hash_text(path)) {
		const struct registered_module *entry = &registry->modules.items[id];
		if (text_equal(entry->path, path) && entry_serves(registry, entry, map)) {
			*out = id;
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

struct error *module_registry_identify(struct module_registry *registry, uint32_t pid,
				       const struct raw_map *map, struct mapping *out)
{
	struct mapping anonymous = {.start = map->start,
				    .end = map->end,
				    .file_offset = map->file_offset,
				    .module_id = NO_INDEX,
				    .is_anonymous = true};
	*out = anonymous;
	if (mapped_file_is_named(map->path))
		TRY(find_file(registry, pid, map, &out->module_id));
	if (out->module_id == NO_INDEX)
		return NULL;
	out->is_anonymous = false;
	out->module = registry->modules.items[out->module_id].module;
	out->bias = map->start - map->file_offset;
	if (out->module && !mapped_file_bias(map, module_image(out->module), &out->bias))
		*out = anonymous;
	return NULL;
}

void module_registry_note_sampled(struct module_registry *registry, uint32_t id)
{
	struct registered_module *entry =
		&registry->modules.items[registry->modules.items[id].owner];
	if (entry->is_sampled || !entry->module || registry->past)
		return;
	entry->is_sampled = true;
	// Package managers rename a new file over the old, which our mapping survives.
	const struct elf_image *image = module_image(entry->module);
	if (!image->is_mapped || text_starts_with(image->path, "/usr/") ||
	    image->bytes.size > LARGEST_COPY ||
	    registry->copied_bytes + image->bytes.size > ALL_COPIES)
		return;
	entry->is_copied = is_intact(entry->module) && file_mapping_detach(image->bytes);
	registry->copied_bytes += entry->is_copied ? image->bytes.size : 0;
}

void module_registry_release_idle(struct module_registry *registry, bool *is_used, uint64_t now,
				  void (*forget)(void *context, const struct module *module),
				  void *context)
{
	struct registered_module *entries = registry->modules.items;
	for (uint32_t id = 0; id < registry->modules.count; id++)
		is_used[entries[id].owner] |= is_used[id];
	// An owner comes before those that share its module.
	for (uint32_t id = 0; id < registry->modules.count; id++) {
		struct registered_module *entry = &entries[id];
		entry->idle_since = is_used[id] ? 0 : entry->idle_since ?: now;
		if (entry->module && entry->owner == id && !is_used[id] &&
		    now >= entry->idle_since + longest_idle_ns) {
			registry->copied_bytes -=
				entry->is_copied ? module_image(entry->module)->bytes.size : 0;
			forget(context, entry->module);
			close_module(entry->module);
			entry->is_released = true;
		}
		if (entries[entry->owner].is_released)
			*entry = (struct registered_module){.path = entry->path,
							    .build_id = entry->build_id,
							    .owner = entry->owner,
							    .is_released = true};
	}
}

struct module *module_registry_held(const struct module_registry *registry, uint32_t id)
{
	struct module *module = registry->modules.items[id].module;
	return module && is_intact(module) ? module : NULL;
}
