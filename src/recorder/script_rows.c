#include "recorder/script_rows.h"

#include <sys/stat.h>

#include "base/clock.h"

void script_rows_fini(struct script_rows *rows)
{
	id_map_fini(&rows->frames);
	id_map_fini(&rows->modules);
}

static struct error *intern_module(struct script_rows *rows, struct profile *profile,
				   profile_string path, uint32_t *out)
{
	*out = id_map_get(&rows->modules, path);
	if (*out != NO_INDEX)
		return NULL;
	struct profile_module module = {.path = path,
					.kind = PROFILE_MODULE_SCRIPT,
					.address_kind = PROFILE_ADDRESS_RUNTIME,
					.process = NO_INDEX};
	// So that a view can tell if the source has been edited since.
	struct stat status;
	if (profile_text(profile, path)[0] == '/' &&
	    stat(profile_text(profile, path), &status) == 0)
		module.mtime_ns = status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
	*out = profile->modules.count;
	return vec_push(&profile->modules, module) && id_map_set(&rows->modules, path, *out)
		       ? NULL
		       : error_no_memory();
}

static struct error *add_frame(struct script_rows *rows, struct profile *profile,
			       struct unwind_frame frame, uint32_t *out)
{
	struct script_function source =
		script_functions_get(rows->functions, script_frame_function(frame));
	struct profile_function function = {.line = source.line};
	struct profile_location location = {.line = script_frame_line(frame), .caller = NO_INDEX};
	uint32_t row;
	TRY(profile_intern_string(profile, source.name, &function.name));
	TRY(profile_intern_string(profile, source.file, &function.file));
	TRY(intern_module(rows, profile, function.file, &function.module));
	TRY(profile_intern_function(profile, &function, &location.function));
	location.file = function.file;
	TRY(profile_intern_location(profile, &location, &row));
	// Functions can share a line. This tells them apart alike in every rank's profile.
	uint32_t generation = hash_pair(hash_bytes(source.name, strlen(source.name)), source.line);
	do
		TRY(profile_intern_frame(profile, function.module, location.line, generation++,
					 FRAME_SCRIPT, out));
	while (profile->frames.items[*out].location != NO_INDEX);
	profile->frames.items[*out].location = row;
	return profile_intern_string(profile, "interpreter", &profile->frames.items[*out].provider);
}

struct error *script_rows_intern(struct script_rows *rows, struct profile *profile,
				 struct unwind_frame frame, uint32_t *out)
{
	*out = id_map_get(&rows->frames, frame.runtime_addr);
	if (*out != NO_INDEX)
		return NULL;
	TRY(add_frame(rows, profile, frame, out));
	return id_map_set(&rows->frames, frame.runtime_addr, *out) ? NULL : error_no_memory();
}
