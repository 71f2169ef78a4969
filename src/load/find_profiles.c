#include "load/find_profiles.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/text/text.h"

void profile_paths_fini(struct profile_paths *paths)
{
	vec_each(input, &paths->files)
		input_close(input);
	vec_fini(&paths->files);
	vec_fini(&paths->places);
	arena_fini(&paths->names);
}

static int is_ours(const struct dirent *entry)
{
	return text_ends_with(entry->d_name, ".sonde");
}

static int is_xml(const struct dirent *entry)
{
	return text_ends_with(entry->d_name, ".xml");
}

/* `prefix` is what goes before each name. */
static struct error *add_folder(struct profile_paths *paths, const char *folder, const char *prefix,
				int (*is_wanted)(const struct dirent *entry))
{
	AUTO(free) struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_wanted, versionsort);
	if (count < 0)
		return error_system(errno, "%s", folder);
	const char *slash = !*prefix || text_ends_with(prefix, "/") ? "" : "/";
	bool added = true;
	for (int i = 0; i < count; i++) {
		const char *path =
			arena_format(&paths->names, "%s%s%s", prefix, slash, entries[i]->d_name);
		added = added && path &&
			vec_push(&paths->files, (struct input){.path = path, .folder = folder});
		free(entries[i]);
	}
	return added ? NULL : error_no_memory();
}

static struct error *explain_folder(const char *folder)
{
	AUTO(free) char *part = text_format("%s/data.0", folder);
	if (part && access(part, F_OK) == 0)
		return error_new(ERROR_UNSUPPORTED,
				 "%s: the folders of 'perf record --threads' are not supported; "
				 "give Sonde the output of 'perf script'",
				 folder);
	return error_new(ERROR_NOT_FOUND, "%s: the folder holds no .sonde or .xml file", folder);
}

static struct error *add_operand(struct profile_paths *paths, const char *operand)
{
	struct stat status = {0};
	if (!text_equal(operand, "-") && stat(operand, &status) != 0)
		return error_system(errno, "%s", operand);
	if (!vec_push(&paths->places, operand))
		return error_no_memory();
	if (!S_ISDIR(status.st_mode))
		return vec_push(&paths->files, (struct input){.path = operand}) ? NULL
										: error_no_memory();
	uint32_t before = paths->files.count;
	TRY(add_folder(paths, operand, operand, is_ours));
	// psrun writes both kinds of one run, which must not count twice.
	if (paths->files.count == before)
		TRY(add_folder(paths, operand, operand, is_xml));
	if (paths->files.count == before)
		return explain_folder(operand);
	for (uint32_t i = before; i < paths->files.count; i++)
		if (!vec_push(&paths->places, paths->files.items[i].path))
			return error_no_memory();
	return NULL;
}

static struct error *add_newest(struct profile_paths *paths)
{
	TRY(add_folder(paths, ".", "", is_ours));
	struct timespec latest = {0};
	vec_each(file, &paths->files) {
		struct stat status;
		if (stat(file->path, &status) == 0 &&
		    (COMPARE(status.st_mtim.tv_sec, latest.tv_sec)
			     ?: COMPARE(status.st_mtim.tv_nsec, latest.tv_nsec)) >= 0) {
			latest = status.st_mtim;
			paths->title = file->path;
		}
	}
	paths->files.count = 0;
	if (!paths->title)
		return error_new(ERROR_NOT_FOUND,
				 "this folder holds no .sonde file; "
				 "name a profile, or make one with 'sonde record -- COMMAND'");
	return add_operand(paths, paths->title);
}

struct error *find_profiles(char *const *operands, size_t count, struct profile_paths *out)
{
	if (!count)
		return add_newest(out);
	for (size_t i = 0; i < count; i++)
		TRY(add_operand(out, operands[i]));
	out->title = count == 1
			     ? operands[0]
			     : arena_format(&out->names, "%s and %zu more", operands[0], count - 1);
	return out->title ? NULL : error_no_memory();
}
