#include "analysis/filter/row_marks.h"

#include "analysis/filter/pattern.h"
#include "base/containers/huge_pages.h"
#include "base/log.h"
#include "base/text/number_list.h"
#include "base/text/suggest.h"

/* The rows of one table, as a filter sees them. */
struct named_rows {
	const char *noun;
	uint32_t count;
	const char *(*name)(const struct profile *profile, uint32_t row);
	uint32_t (*number)(const struct profile *profile, uint32_t row);
	const char *(*path)(const struct profile *profile,
			    uint32_t row); // for an entry with a slash
};

static const char *function_name(const struct profile *profile, uint32_t row)
{
	return profile_text(profile, profile->functions.items[row].name);
}

static const char *module_path(const struct profile *profile, uint32_t row)
{
	return profile_text(profile, profile->modules.items[row].path);
}

static uint32_t thread_id(const struct profile *profile, uint32_t row)
{
	return profile->threads.items[row].tid;
}

static uint32_t thread_pid(const struct profile *profile, uint32_t row)
{
	return profile->processes.items[profile->threads.items[row].process].pid;
}

static uint32_t thread_rank(const struct profile *profile, uint32_t row)
{
	return profile->processes.items[profile->threads.items[row].process].rank;
}

/* Marks the rows that one entry of a filter matches, and fails if there are none. */
static struct error *mark_entry(const struct profile *profile, const struct named_rows *rows,
				const char *entry, bool *marks)
{
	SCOPED(pattern_fini) struct pattern pattern = {0};
	pattern_init(&pattern, entry);
	bool by_number = rows->number && number_list_is_valid(entry), any = false;
	__auto_type name = rows->path && strchr(entry, '/') ? rows->path : rows->name;
	for (uint32_t row = 0; row < rows->count && pattern.is_expression; row++)
		pattern_meet(&pattern, name(profile, row));
	for (uint32_t row = 0; row < rows->count; row++) {
		bool matches = by_number ? number_list_has(entry, rows->number(profile, row))
					 : pattern_matches(&pattern, name(profile, row));
		marks[row] |= matches;
		any |= matches;
	}
	if (any)
		return NULL;
	struct suggestions nearest = {.wanted = entry};
	for (uint32_t row = 0; !by_number && row < rows->count; row++)
		suggestions_offer(&nearest, name(profile, row));
	return suggestions_advise(
		&nearest,
		error_new(ERROR_NOT_FOUND, "no %s in the profile matches '%s'", rows->noun, entry));
}

static struct named_rows rows_of(const struct profile *profile, enum marked_rows which)
{
	uint32_t threads = profile->threads.count;
	const struct named_rows all[] = {
		[MARK_FUNCTIONS] = {.noun = "function",
				    .count = profile->functions.count,
				    .name = function_name},
		[MARK_MODULES] = {.noun = "module",
				  .count = profile->modules.count,
				  .name = profile_module_name,
				  .path = module_path},
		[MARK_THREADS] = {.noun = "thread",
				  .count = threads,
				  .name = profile_thread_name,
				  .number = thread_id},
		[MARK_THREADS_BY_PID] = {.noun = "process id",
					 .count = threads,
					 .name = profile_thread_name,
					 .number = thread_pid},
		[MARK_THREADS_BY_RANK] = {.noun = "rank",
					  .count = threads,
					  .name = profile_thread_name,
					  .number = thread_rank},
	};
	return all[which];
}

struct error *row_marks_make(const struct profile *profile, enum marked_rows which,
			     const filter_list *entries, bool must_match, bool **out)
{
	struct named_rows rows = rows_of(profile, which);
	*out = huge_pages_calloc(rows.count, sizeof(bool));
	if (!*out)
		return error_no_memory();
	uint32_t misses = 0;
	vec_each(entry, entries) {
		AUTO(error_free) struct error *err = mark_entry(profile, &rows, *entry, *out);
		if (err && err->code == ERROR_NO_MEMORY)
			return TAKE(err);
		if (err && must_match && ++misses == entries->count)
			return TAKE(err);
		if (err)
			log_at(LOG_NOTICE, "%s", err->message);
	}
	return NULL;
}
