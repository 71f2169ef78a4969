#include "process/module_find.h"

#include <errno.h>

#include "base/text/text.h"

struct wanted {
	const struct profile_module *row;
	const char *path, *build_id;
	const struct debug_search *search;
};

static struct error *check_build(const struct wanted *wanted, const struct elf_image *image,
				 bool is_copy)
{
	char found[BUILD_ID_TEXT_SIZE];
	build_id_format(image->build_id, found);
	if (*wanted->build_id && !text_equal(wanted->build_id, found))
		return error_new(ERROR_NOT_FOUND, "%s has build id %s, but the profile needs %s",
				 image->path, *found ? found : "none", wanted->build_id);
	if (*wanted->build_id)
		return NULL;
	const struct profile_module *row = wanted->row;
	if ((row->size && row->size != image->identity.size) ||
	    (row->mtime_ns && !is_copy && row->mtime_ns != image->identity.modified_ns))
		return error_new(ERROR_NOT_FOUND, "%s has changed since it was recorded",
				 image->path);
	return NULL;
}

static struct error *try_under(const struct wanted *wanted, const char *root,
			       struct elf_image **out)
{
	AUTO(free) char *path = text_format("%s%s", root, wanted->path);
	if (!path)
		return error_no_memory();
	AUTO(elf_image_free) struct elf_image *image = NULL;
	struct error *err = elf_image_open(path, &image) ?: check_build(wanted, image, *root);
	debug_search_note(wanted->search, path, err ? err->message : "found");
	if (!err)
		*out = TAKE(image);
	return err;
}

static struct elf_image *find_by_build_id(const struct wanted *wanted)
{
	uint8_t id[BUILD_ID_MAX];
	size_t size = strlen(wanted->build_id) / 2;
	if (!size || size > sizeof(id))
		return NULL;
	for (size_t i = 0; i < size; i++) {
		char digits[] = {wanted->build_id[2 * i], wanted->build_id[2 * i + 1], '\0'};
		id[i] = strtoul(digits, NULL, 16);
	}
	struct elf_image stand_in = {.path = (char *)wanted->path, .build_id = {id, size}};
	AUTO(error_free) struct error *refusal = NULL;
	return debug_file_find(&stand_in, wanted->search, &refusal);
}

struct error *module_find(const struct profile *profile, uint32_t row,
			  const struct symbol_settings *settings, struct module **out)
{
	const struct profile_module *recorded = &profile->modules.items[row];
	struct wanted wanted = {.row = recorded,
				.path = profile_text(profile, recorded->path),
				.build_id = profile_text(profile, recorded->build_id),
				.search = &settings->search};
	struct elf_image *image = NULL;
	AUTO(error_free) struct error *in_sysroot = NULL;
	AUTO(error_free) struct error *at_path = NULL;
	if (settings->search.sysroot)
		in_sysroot = try_under(&wanted, settings->search.sysroot, &image);
	if (!image)
		at_path = try_under(&wanted, "", &image);
	if (!image)
		image = find_by_build_id(&wanted);
	if (image)
		return module_new(image, settings, out);
	return in_sysroot && in_sysroot->errnum != ENOENT ? TAKE(in_sysroot) : TAKE(at_path);
}

static size_t common_prefix(const char *a, const char *b)
{
	size_t length = 0;
	while (a[length] && a[length] == b[length])
		length++;
	return length;
}

struct error *module_check_debug_file(const struct profile *profile, const char *path)
{
	enum { TELLING_PREFIX = 4 }; // more than "lib"
	AUTO(elf_image_free) struct elf_image *image = NULL;
	TRY(elf_image_open(path, &image));
	char id[BUILD_ID_TEXT_SIZE];
	build_id_format(image->build_id, id);

	// Unless the name tells otherwise, it is for the program, which is mapped first.
	const struct profile_module *likeliest = NULL;
	size_t longest = TELLING_PREFIX - 1;
	vec_each(module, &profile->modules) {
		if (module->kind > PROFILE_MODULE_VDSO)
			continue;
		if (text_equal(profile_text(profile, module->build_id), id))
			return NULL;
		size_t prefix = common_prefix(text_base_name(profile_text(profile, module->path)),
					      text_base_name(path));
		if (!likeliest || prefix > longest)
			likeliest = module;
		longest = MAX(longest, prefix);
	}
	if (!likeliest)
		return error_new(ERROR_NOT_FOUND, "it has no module to which %s could belong",
				 path);
	return error_new(ERROR_NOT_FOUND, "%s has build id %s, but %s was recorded with %s", path,
			 *id ? id : "none", profile_text(profile, likeliest->path),
			 likeliest->build_id ? profile_text(profile, likeliest->build_id) : "none");
}
