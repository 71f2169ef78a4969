#include "process/move_sources.h"

static struct error *move_path(struct profile *profile, const struct path_rules *rules,
			       profile_string *path)
{
	SCOPED(buffer_fini) struct buffer scratch = {0};
	const char *old = profile_text(profile, *path);
	const char *moved = *path ? path_rules_apply(rules, old, &scratch) : old;
	return moved == old ? NULL : profile_intern_string(profile, moved, path);
}

struct error *profile_move_sources(struct profile *profile, const struct path_rules *rules)
{
	if (!rules)
		return NULL;
	SCOPED(vec_fini) VEC(uint32_t) moved = {0};
	if (!vec_resize(&moved, profile->locations.count))
		return error_no_memory();
	for (uint32_t row = 0; row < moved.count; row++) {
		struct profile_location location = profile->locations.items[row];
		struct profile_function function = profile->functions.items[location.function];
		if (location.caller != NO_INDEX)
			location.caller = moved.items[location.caller]; // always an earlier row
		TRY(move_path(profile, rules, &location.file));
		TRY(move_path(profile, rules, &function.file));
		TRY(profile_intern_function(profile, &function, &location.function));
		TRY(profile_intern_location(profile, &location, &moved.items[row]));
	}
	vec_each(frame, &profile->frames)
		if (frame->location != NO_INDEX)
			frame->location = moved.items[frame->location];
	return NULL;
}
