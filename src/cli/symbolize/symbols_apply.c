#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "base/io/file.h"
#include "base/io/file_replace.h"
#include "base/log.h"
#include "cli/symbolize/symbols_request.h"
#include "load/find_profiles.h"
#include "load/load.h"

struct application {
	const struct symbols_request *request;
	const char *folder; // in which the profile was found, or NULL
	bool refused;
};

struct coverage {
	uint32_t frames, named, with_line;
};

static struct coverage coverage_of(const struct profile *profile)
{
	struct coverage coverage = {.frames = profile->frames.count};
	vec_each(frame, &profile->frames) {
		if (frame->location == NO_INDEX)
			continue;
		coverage.named += !(profile_outermost_function(profile, frame->location)->flags &
				    PROFILE_FUNCTION_UNNAMED);
		coverage.with_line += profile->locations.items[frame->location].line != 0;
	}
	return coverage;
}

static struct error *gather_sources(void *context, const char *const *paths, size_t count,
				    struct symbol_sources *sources)
{
	const struct application *application = context;
	vec_each(setting, &application->request->settings)
		TRY(symbol_sources_add(sources, setting->kind, setting->value));
	if (application->folder)
		symbol_sources_add_saved(sources, application->folder);
	return symbol_options_load(&(struct symbol_options){.mapper = application->request->mapper},
				   paths, count, sources);
}

static void note_refusal(void *context, const char *message)
{
	((struct application *)context)->refused = true;
	log_at(LOG_NOTICE, "refused: %s", message);
}

/* A recorder would go on appending to the file that was replaced, and all that would be lost.
 * The kernel grants a read lease only on a file that nobody has open for writing. */
static struct error *check_not_being_written(const char *path)
{
	AUTO(close) int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	fcntl(fd, F_SETSIG, SIGURG); // a broken lease must not kill us
	if (fd >= 0 && fcntl(fd, F_SETLEASE, F_RDLCK) && errno == EAGAIN)
		return error_new(ERROR_OTHER,
				 "%s is still being written; try again when that has ended", path);
	return NULL;
}

/* From the tables as the file has them, before any symbol is looked up. */
static struct error *inspect_stored(const char *path, struct coverage *coverage)
{
	SCOPED(file_unmap) struct bytes file = {0};
	AUTO(profile_free) struct profile *stored = NULL;
	AUTO(profile_reader_free) struct profile_reader *reader = NULL;
	TRY(file_map(path, &file));
	TRY(error_wrap(profile_reader_new(file, NULL, &stored, &reader), "%s", path));
	*coverage = coverage_of(stored);
	bool finished = stored->runs.count && (stored->runs.items[0].flags & PROFILE_RUN_FINISHED);
	return finished ? NULL : check_not_being_written(path);
}

static struct error *apply_to(struct application application, const char *path)
{
	struct coverage before = {0};
	TRY(inspect_stored(path, &before));
	struct load_request request = {.operands = (char *const *)&path,
				       .operand_count = 1,
				       .timeline = true,
				       .gather_sources = gather_sources,
				       .refused = note_refusal,
				       .context = &application};
	AUTO(loaded_free) struct loaded *loaded = NULL;
	TRY(load_profiles(&request, &loaded));
	struct coverage after = coverage_of(loaded_view(loaded)->profile);
	if (application.refused && after.named <= before.named &&
	    after.with_line <= before.with_line)
		return error_new(ERROR_NOT_FOUND,
				 "%s is unchanged: no better symbols of its build were found",
				 path);

	SCOPED(file_replacement_fini) struct file_replacement replacement = {0};
	TRY(file_replacement_begin(&replacement, path));
	TRY(loaded_write(loaded, replacement.fd, path));
	TRY(file_replacement_commit(&replacement));
	log_at(LOG_NOTICE, "%s: of %u addresses, %u have a name (were %u) and %u a line (were %u)",
	       path, after.frames, after.named, before.named, after.with_line, before.with_line);
	return NULL;
}

struct error *symbols_request_apply(struct symbols_request *request)
{
	TRY(symbols_request_check_builds(request));
	SCOPED(profile_paths_fini) struct profile_paths paths = {0};
	TRY(find_profiles((char *const *)request->profiles.items, request->profiles.count, &paths));
	vec_each(file, &paths.files)
		TRY(apply_to((struct application){.request = request, .folder = file->folder},
			     file->path));
	return NULL;
}
