#include "perfsuite/companion.h"

#include "base/io/file.h"
#include "base/text/text.h"
#include "profile/reader.h"

void companion_fini(struct companion *companion)
{
	profile_free(companion->profile);
	free(companion->path);
	hash_index_fini(&companion->frames);
	id_map_fini(&companion->processes);
	id_map_fini(&companion->mapped);
	*companion = (struct companion){0};
}

static uint64_t hash_with_text(uint64_t number, const char *text)
{
	return hash_pair(number, hash_text(text));
}

static const char *module_path_of(const struct profile *profile, const struct profile_frame *frame)
{
	return profile_text(profile, profile->modules.items[frame->module].path);
}

static bool build_indices(struct companion *companion)
{
	const struct profile *profile = companion->profile;
	bool fits = true;
	vec_each(frame, &profile->frames)
		fits &= frame->location == NO_INDEX ||
			hash_index_add(
				&companion->frames,
				hash_with_text(frame->address, module_path_of(profile, frame)),
				frame - profile->frames.items);
	vec_each(process, &profile->processes)
		fits &= id_map_set(
			&companion->processes,
			hash_with_text(process->pid, profile_text(profile, process->host)), 0);
	vec_each(mapping, &profile->mappings) {
		uint64_t pid = profile->processes.items[mapping->process].pid;
		fits &= id_map_set(&companion->mapped, pid << 32 | mapping->module, 0);
	}
	return fits;
}

static struct error *load(struct companion *companion, const char *path)
{
	if (companion->path && text_equal(companion->path, path))
		return NULL;
	companion_fini(companion);
	SCOPED(file_unmap) struct bytes file = {0};
	AUTO(profile_reader_free) struct profile_reader *reader = NULL;
	TRY(file_map(path, &file));
	TRY(error_wrap(profile_reader_new(file, NULL, &companion->profile, &reader), "%s", path));
	return build_indices(companion) && (companion->path = strdup(path)) ? NULL
									    : error_no_memory();
}

/* Takes the path over. */
static struct error *try_path(struct companion *companion, char *path, const struct ps_run *run)
{
	AUTO(free) char *owned = path;
	TRY(owned ? load(companion, owned) : error_no_memory());
	if (id_map_get(&companion->processes, hash_with_text(run->pid, run->host ?: "")) ==
	    NO_INDEX)
		return error_new(ERROR_NOT_FOUND, "%s is of another run", owned);
	return NULL;
}

struct error *companion_open(struct companion *companion, const struct ps_report *report)
{
	const char *source = report->source, *name = text_base_name(source);
	if (!report->companion)
		return error_new(ERROR_NOT_FOUND, "no .sonde file was written with %s", name);
	AUTO(error_free)
	struct error *err = try_path(companion,
				     text_format("%.*s%s", (int)(name - source), source,
						 text_base_name(report->companion)),
				     &report->run);
	if (!err)
		return NULL;
	// The two may have been renamed together.
	const char *suffix = strrchr(name, '.') ?: strchr(name, '\0');
	AUTO(error_free)
	struct error *renamed = try_path(
		companion, text_format("%.*s.sonde", (int)(suffix - source), source), &report->run);
	return renamed ? TAKE(err) : NULL;
}

static bool is_in_process(const struct companion *companion, uint64_t pid, uint32_t module)
{
	enum profile_module_kind kind = companion->profile->modules.items[module].kind;
	return kind == PROFILE_MODULE_KERNEL || kind == PROFILE_MODULE_UNKNOWN ||
	       id_map_get(&companion->mapped, pid << 32 | module) != NO_INDEX;
}

const struct profile_frame *companion_find(const struct companion *companion, uint32_t pid,
					   const char *module_path, uint64_t address)
{
	const struct profile *profile = companion->profile;
	const struct profile_frame *found = NULL;
	hash_index_each(row, &companion->frames, hash_with_text(address, module_path)) {
		const struct profile_frame *frame = &profile->frames.items[row];
		if (frame->address != address ||
		    !text_equal(module_path_of(profile, frame), module_path) ||
		    !is_in_process(companion, pid, frame->module))
			continue;
		if (found && found->location != frame->location)
			return NULL;
		found = frame;
	}
	return found;
}
