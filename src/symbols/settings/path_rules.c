#include "symbols/settings/path_rules.h"

#include "base/text/text.h"

static const char *copy_folder(struct arena *arena, const char *folder, size_t length)
{
	while (length && folder[length - 1] == '/')
		length--;
	return arena_copy(arena, folder, length);
}

struct error *path_rules_add(struct path_rules *rules, const char *rule)
{
	const char *equals = strchr(rule, '=');
	if (!equals || equals == rule || !equals[1])
		return error_new(ERROR_USAGE,
				 "the source path rule '%s' is not of the form OLD=NEW", rule);
	struct path_rule parsed = {copy_folder(&rules->text, rule, equals - rule),
				   copy_folder(&rules->text, equals + 1, strlen(equals + 1))};
	return parsed.from && parsed.to && vec_push(&rules->rules, parsed) ? NULL
									   : error_no_memory();
}

void path_rules_fini(struct path_rules *rules)
{
	vec_fini(&rules->rules);
	arena_fini(&rules->text);
}

static bool is_under(const char *path, const char *folder)
{
	size_t length = strlen(folder);
	return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

const char *path_rules_apply(const struct path_rules *rules, const char *path,
			     struct buffer *scratch)
{
	if (!rules || !path)
		return path;
	const struct path_rule *best = NULL;
	vec_each(rule, &rules->rules)
		if (is_under(path, rule->from) &&
		    (!best || strlen(rule->from) > strlen(best->from)))
			best = rule;
	// A rule such as /src=/src/v2 meets its own results in a profile that it was applied to.
	if (!best || (is_under(best->to, best->from) && is_under(path, best->to)))
		return path;
	scratch->size = 0;
	buffer_put_text(scratch, best->to);
	buffer_put_text(scratch, path + strlen(best->from));
	return buffer_text(scratch) ?: path;
}
