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
	vec_each(location, &profile->locations)
		TRY(move_path(profile, rules, &location->file));
	vec_each(function, &profile->functions)
		TRY(move_path(profile, rules, &function->file));
	profile_drop_indices(profile); // they hold the rows by their old paths
	return NULL;
}
