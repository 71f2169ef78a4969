#include <errno.h>
#include <sys/stat.h>

#include "base/io/file.h"
#include "base/io/file_replace.h"
#include "base/log.h"
#include "base/text/text.h"
#include "cli/framework/command.h"
#include "cli/framework/terminal.h"
#include "cli/options/symbol_options.h"
#include "load/find_profiles.h"
#include "load/merger.h"
#include "os/job/launcher_job.h"
#include "symbols/settings/settings_file.h"

struct merge_settings {
	const char *output;
	bool no_timeline;
};

static const struct option_spec options[] = {
	{"output", 'o', OPTION_TEXT, offsetof(struct merge_settings, output), "FILE|DIR/",
	 .help = "where to write; a folder under mpirun or srun"},
	{"no-timeline", 0, OPTION_FLAG, offsetof(struct merge_settings, no_timeline),
	 .help = "keep only totals: far smaller, but no --time or --region"},
	{0},
};

static bool is_folder(const char *path)
{
	struct stat status;
	return text_ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static struct error *check_outside_inputs(const char *folder, const struct invocation *invocation)
{
	for (int i = 0; i < invocation->operand_count; i++)
		if (file_is_same(folder, invocation->operands[i]))
			return error_new(
				ERROR_USAGE,
				"the output would lie in %s, whose samples would then count twice",
				invocation->operands[i]);
	return NULL;
}

/* As when `merge -o all.sonde *.sonde` is typed twice. */
static struct error *check_no_input(const char *output, const struct profile_paths *paths)
{
	vec_each(input, &paths->files)
		if (file_is_same(output, input->path))
			return error_new(
				ERROR_USAGE,
				"%s is both the output and an input; choose another name, or "
				"remove it if it is from an earlier merge",
				input->path);
	return NULL;
}

static void warn_of_own_settings(const struct profile_paths *paths)
{
	vec_each(place, &paths->places) {
		SCOPED(settings_file_fini) struct settings_file file = {0};
		error_free(settings_file_read(&file, *place));
		if (file.settings.count) {
			log_at(LOG_NOTICE,
			       "%s stays with the originals; 'sonde symbols apply' on them "
			       "before merging keeps its names",
			       file.path);
			return;
		}
	}
}

static struct error *write_file(const struct merge_settings *settings, struct input *inputs,
				size_t count, const char *path)
{
	SCOPED(file_replacement_fini) struct file_replacement file = {0};
	TRY(file_replacement_begin(&file, path));
	TRY(merger_write(inputs, count, !settings->no_timeline, file.fd, path));
	return file_replacement_commit(&file);
}

/* Every rank replaces its own part, so any other profile in the folder would stay and be added. */
static struct error *check_no_other_profiles(const char *folder, const char *suffix)
{
	SCOPED(profile_paths_fini) struct profile_paths present = {0};
	error_free(find_profiles((char *[]){(char *)folder}, 1, &present));
	vec_each(file, &present.files)
		if (!text_ends_with(file->path, suffix))
			return error_new(ERROR_OTHER,
					 "%s is in the way; merge into an empty folder",
					 file->path);
	return NULL;
}

static struct error *write_part(const struct merge_settings *settings,
				const struct profile_paths *paths, const struct launcher_job *job)
{
	const char *folder = settings->output;
	if (mkdir(folder, 0777) != 0 && errno != EEXIST)
		return error_system(errno, "%s", folder);
	AUTO(free) char *path = text_format("%s/part-%u-of-%u.sonde", folder, job->rank, job->size);
	if (!path)
		return error_no_memory();
	TRY(check_no_other_profiles(folder, strstr(text_base_name(path), "-of-")));
	size_t first = (uint64_t)paths->files.count * job->rank / job->size;
	size_t end = (uint64_t)paths->files.count * (job->rank + 1) / job->size;
	if (first < end)
		return write_file(settings, paths->files.items + first, end - first, path);
	return unlink(path) == 0 || errno == ENOENT ? NULL : error_system(errno, "%s", path);
}

static struct error *run(struct invocation *invocation)
{
	const struct merge_settings *settings = invocation->settings;
	if (!settings->output || !invocation->operand_count)
		return error_new(ERROR_USAGE, "name the output with -o, and the profiles to merge");
	if (text_equal(settings->output, "-"))
		return error_new(ERROR_USAGE,
				 "a profile cannot go to standard output; name a file");
	struct launcher_job job;
	if (!launcher_job_find(environ, &job))
		job = (struct launcher_job){.size = 1};
	if (!job.size)
		return error_new(ERROR_OTHER, "the launcher does not say how many ranks there are; "
					      "set SONDE_RANK_VARIABLE and SONDE_SIZE_VARIABLE");
	bool in_parts = job.size > 1 || is_folder(settings->output);
	AUTO(free)
	char *folder =
		text_format("%.*s%s", (int)(text_base_name(settings->output) - settings->output),
			    settings->output, in_parts ? text_base_name(settings->output) : ".");
	if (!folder)
		return error_no_memory();
	TRY(check_outside_inputs(folder, invocation));

	SCOPED(terminal_progress_end) struct terminal_progress progress = {0};
	terminal_progress_begin(&progress);
	SCOPED(profile_paths_fini) struct profile_paths paths = {0};
	TRY(find_profiles(invocation->operands, invocation->operand_count, &paths));
	if (!in_parts)
		TRY(check_no_input(settings->output, &paths));
	if (!job.rank)
		warn_of_own_settings(&paths);
	// An import is named as it is read, by the same settings as in a report.
	SCOPED(symbol_sources_fini) struct symbol_sources sources = {0};
	TRY(symbol_options_load(&(struct symbol_options){0}, paths.places.items, paths.places.count,
				&sources));
	vec_each(input, &paths.files)
		input->symbols = &sources.settings;
	TRY(in_parts
		    ? write_part(settings, &paths, &job)
		    : write_file(settings, paths.files.items, paths.files.count, settings->output));
	log_at(LOG_STEPS, "merged %u files into %s", paths.files.count, settings->output);
	return NULL;
}

const struct command command_merge = {
	.name = "merge",
	.summary = "Join profiles into one file",
	.usage = "-o FILE [OPTION...] PROFILE...",
	.details =
		"The result reports the same as the originals together, and can be merged again.\n"
		"Under mpirun or srun each rank merges its share into the output folder.\n\n"
		"Examples:\n"
		"  sonde merge -o job.sonde ranks/\n"
		"  mpirun -n 64 sonde merge --no-timeline -o parts/ ranks/\n",
	.groups = (const struct option_group[]){{"Merging", options, 0}, {0}},
	.settings_size = sizeof(struct merge_settings),
	.run = run,
};
