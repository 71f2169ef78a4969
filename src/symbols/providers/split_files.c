#include "symbols/providers/split_files.h"

#include <errno.h>

#include "base/io/file_map.h"
#include "base/text/text.h"

void split_files_fini(struct split_files *files)
{
	vec_each(package, &files->packages)
		elf_image_free(*package);
	vec_each(object, &files->objects)
		elf_image_free(*object);
	vec_fini(&files->packages);
	vec_fini(&files->objects);
	id_map_fini(&files->counted);
}

static struct error *load_section(const struct elf_image *image, const char *name,
				  const char *suffix, struct bytes *out)
{
	char full_name[32];
	snprintf(full_name, sizeof(full_name), "%s%s", name, suffix);
	return elf_image_section_data(image, elf_image_find_section(image, full_name), out);
}

/* Once for each file, however many skeletons name it. */
static struct error *count_as_input(struct split_files *files, const struct elf_image *image,
				    const struct split_sections *split, struct dwarf_store *store)
{
	uint64_t key = hash_pair(image->identity.device, image->identity.inode);
	pthread_mutex_lock(&files->lock);
	bool is_new = id_map_get(&files->counted, key) == NO_INDEX;
	bool has_memory = !is_new || id_map_set(&files->counted, key, 0);
	for (size_t i = 0; is_new && i < DWARF_SECTION_COUNT; i++)
		dwarf_store_allow(store, split->sections[i].size);
	pthread_mutex_unlock(&files->lock);
	return has_memory ? NULL : error_no_memory();
}

static struct error *find_in_image(struct split_files *files, const struct elf_image *image,
				   struct dwarf_unit *skeleton, struct dwarf_unit **out)
{
	static const enum dwarf_section used[] = {DEBUG_INFO, DEBUG_ABBREV, DEBUG_STR,
						  DEBUG_STR_OFFSETS, DEBUG_RNGLISTS};
	struct split_sections split = {0};
	for (size_t i = 0; i < COUNT_OF(used); i++)
		TRY(load_section(image, dwarf_section_names[used[i]], ".dwo",
				 &split.sections[used[i]]));
	TRY(load_section(image, ".debug_cu_index", "", &split.package_index));
	// With -fdebug-types-section each type has a section of this name; the code is in the last.
	for (uint32_t i = 0; i < image->section_count; i++)
		if (text_equal(image->sections[i].name, ".debug_info.dwo") &&
		    !(image->sections[i].flags & SHF_GROUP))
			TRY(elf_image_section_data(image, &image->sections[i],
						   &split.sections[DEBUG_INFO]));
	TRY(count_as_input(files, image, &split, skeleton->file->store));
	return split_unit_find(skeleton, &split, out);
}

static void note_outcome(const struct split_files *files, const char *path, const struct error *err)
{
	const char *failure = !err ? NULL : err->errnum == ENOENT ? "no such file" : err->message;
	debug_search_note(files->search, path, failure ?: "found");
}

static void add_package(struct split_files *files, const char *dir, const char *path)
{
	AUTO(free)
	char *name = dir ? text_format("%s/%s.dwp", dir, text_base_name(path))
			 : text_format("%s.dwp", path);
	if (!name)
		return;
	struct elf_image *package = NULL;
	AUTO(error_free) struct error *err = elf_image_open(name, &package);
	note_outcome(files, name, err);
	if (!err && !vec_push(&files->packages, package))
		elf_image_free(package);
}

static void open_packages(struct split_files *files)
{
	for (size_t i = 0; i < files->search->debug_dir_count; i++)
		add_package(files, files->search->debug_dirs[i], files->program->path);
	add_package(files, NULL, files->program->path);
	AUTO(free) char *real_path = realpath(files->program->path, NULL);
	if (real_path && !files->packages.count && !text_equal(real_path, files->program->path))
		add_package(files, NULL, real_path);
	if (files->debug != files->program)
		add_package(files, NULL, files->debug->path);
}

struct object_lookup {
	struct split_files *files;
	struct dwarf_unit *skeleton, *found;
	struct error *refusal; // of the first file that was there
};

PRINTF_LIKE(2, 3) static void try_object(struct object_lookup *lookup, const char *format, ...)
{
	if (lookup->found)
		return;
	AUTO(free) char *path = TEXT_FORMAT_ARGUMENTS(format);
	if (!dwarf_store_note(lookup->skeleton->file->store, path))
		return;

	AUTO(elf_image_free) struct elf_image *image = NULL;
	struct dwarf_unit *unit = NULL;
	AUTO(error_free) struct error *err = elf_image_open(path, &image);
	if (!err)
		err = error_wrap(find_in_image(lookup->files, image, lookup->skeleton, &unit), "%s",
				 path);
	if (image) // each skeleton that names it opens and inflates it anew
		dwarf_store_spend(lookup->skeleton->file->store, elf_image_inflated_size(image));
	note_outcome(lookup->files, path, err);
	if (err) {
		if (err->errnum != ENOENT && err->errnum != ENOTDIR)
			error_keep_first(&lookup->refusal, TAKE(err));
		return;
	}
	pthread_mutex_lock(&lookup->files->lock);
	if (dwarf_store_note(lookup->skeleton->file->store,
			     vec_push(&lookup->files->objects, image))) {
		lookup->files->has_mapped_objects |=
			image && !file_mapping_is_detached(image->bytes);
		image = NULL;
		lookup->found = unit;
	}
	pthread_mutex_unlock(&lookup->files->lock);
}

static void try_objects(struct object_lookup *lookup)
{
	const struct debug_search *search = lookup->files->search;
	const char *name = lookup->skeleton->split_name, *base_name = text_base_name(name);
	for (size_t i = 0; i < search->debug_dir_count; i++) {
		try_object(lookup, "%s/%s", search->debug_dirs[i], name);
		if (base_name != name)
			try_object(lookup, "%s/%s", search->debug_dirs[i], base_name);
	}

	const char *dir = name[0] == '/' ? "" : lookup->skeleton->comp_dir ?: ".";
	const char *roots[] = {search->sysroot, search->root};
	for (size_t i = 0; i < COUNT_OF(roots); i++)
		if (roots[i])
			try_object(lookup, "%s/%s/%s", roots[i], dir, name);
	try_object(lookup, "%s%s%s", dir, *dir ? "/" : "", name);

	// The build folder may have been moved, with the program in it.
	const char *program = lookup->files->program->path;
	int folder_length = text_base_name(program) - program;
	if (name[0] != '/')
		try_object(lookup, "%.*s%s", folder_length, program, name);
	if (base_name != name)
		try_object(lookup, "%.*s%s", folder_length, program, base_name);
}

struct error *split_files_find(struct split_files *files, struct dwarf_unit *skeleton,
			       struct dwarf_unit **out)
{
	if (once_begin(&files->packages_once)) {
		open_packages(files);
		once_end(&files->packages_once);
	}
	struct object_lookup lookup = {.files = files, .skeleton = skeleton};
	vec_each(package, &files->packages)
		if (!lookup.found)
			error_keep_first(
				&lookup.refusal,
				error_wrap(find_in_image(files, *package, skeleton, &lookup.found),
					   "%s", (*package)->path));
	try_objects(&lookup);
	if (lookup.found) {
		error_free(lookup.refusal);
		*out = lookup.found;
		return NULL;
	}
	struct error *err =
		lookup.refusal ?: error_new(ERROR_NOT_FOUND, "%s is missing", skeleton->split_name);
	return error_advise(err, "inlined calls need the .dwo files or the .dwp package of this "
				 "build: put them beside the program, or use --debug-dir");
}

struct error *split_files_check_unchanged(struct split_files *files)
{
	if (!files->packages_once.done)
		return NULL;
	vec_each(package, &files->packages)
		TRY(elf_image_check_unchanged(*package));
	struct error *err = NULL;
	pthread_mutex_lock(&files->lock);
	for (uint32_t i = 0; files->has_mapped_objects && i < files->objects.count && !err; i++)
		err = elf_image_check_unchanged(files->objects.items[i]);
	pthread_mutex_unlock(&files->lock);
	return err;
}
