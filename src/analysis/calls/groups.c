#include "analysis/calls/groups.h"

#include "base/containers/huge_pages.h"
#include "base/text/text.h"
#include "dwarf/omp_name.h"
#include "profile/state_names.h"

const char *const group_by_names[] = {
	"function", "line", "file", "module", "thread", "process", "rank", "command", NULL,
};

enum { MOST_CUT_REASONS = 64 }; // as a rule

/* One row of the profile, with all that decides its group. */
struct candidate {
	struct group group;
	const char *path, *build_id; // of its module
	const char *file_key;
	uint64_t number;   // tells namesakes apart
	uint32_t function; // for a line, the group of that
	uint32_t source;
	bool is_body; // of an OpenMP construct, and named after its owner
};

struct grouping {
	struct groups *groups;
	const struct profile *profile;
	struct groups functions; // when grouping lines
	VEC(struct candidate) candidates;
	VEC(uint32_t) ends; // of the roots, whose candidates come last
};

static struct candidate module_candidate(const struct profile *profile, uint32_t row)
{
	const struct profile_module *module = &profile->modules.items[row];
	const char *name = profile_module_name(profile, row);
	enum group_kind kind = profile_module_is_state(profile, row) ? GROUP_STATE : GROUP_REAL;
	return (struct candidate){
		.group = {.name = name, .module = name, .kind = kind, .row = row},
		.path = profile_text(profile, module->path),
		.build_id = profile_text(profile, module->build_id),
	};
}

static struct candidate function_candidate(const struct profile *profile, uint32_t row)
{
	const struct profile_function *function = &profile->functions.items[row];
	struct candidate candidate = module_candidate(profile, function->module);
	candidate.group.row = row;
	candidate.group.name = profile_text_or_null(profile, function->name) ?: "[unnamed]";
	candidate.group.file = profile_text_or_null(profile, function->file);
	candidate.group.line = function->line;
	candidate.is_body = (function->flags & PROFILE_FUNCTION_OUTLINED) &&
			    !omp_name_is_body(candidate.group.name);
	// Units spell the path of one header in different ways. A JIT compiler moves its code.
	if (function->file)
		candidate.file_key = text_base_name(candidate.group.file);
	else if (profile->modules.items[function->module].kind == PROFILE_MODULE_FILE)
		candidate.number = function->address;
	return candidate;
}

static struct candidate line_candidate(const struct grouping *grouping, uint32_t row)
{
	const struct profile *profile = grouping->profile;
	const struct profile_location *location = &profile->locations.items[row];
	uint32_t function = grouping->functions.of[row];
	struct candidate candidate = {.group = grouping->functions.list.items[function],
				      .function = function};
	candidate.group.file =
		profile_text_or_null(profile, location->file) ?: candidate.group.file;
	candidate.group.line = location->line;
	candidate.file_key = candidate.group.file ? text_base_name(candidate.group.file) : NULL;
	return candidate;
}

/* Takes "./" and "dir/../" out of a path, in place. */
static void tidy_path(char *path)
{
	char *out = path, *floor = path; // what is before that cannot be taken back
	for (const char *in = path; *in;) {
		size_t length = strchr(in, '/') ? strcspn(in, "/") + 1 : strlen(in);
		bool goes_up = text_starts_with(in, "../");
		if (goes_up && out > floor) {
			for (out--; out > floor && out[-1] != '/';)
				out--;
		} else if (!text_starts_with(in, "./") && (*in != '/' || in == path)) {
			bool is_root = *in == '/';
			out = (char *)memmove(out, in, length) + length;
			floor = goes_up || is_root ? out : floor;
		}
		in += length;
	}
	*out = '\0';
}

/* NULL without memory. */
static const char *tidied(struct arena *arena, const char *path)
{
	if (!strstr(path, "./") && !strstr(path, "//"))
		return path;
	char *copy = arena_strdup(arena, path);
	if (copy)
		tidy_path(copy);
	return copy;
}

static struct candidate file_candidate(struct grouping *grouping, uint32_t row)
{
	const struct profile *profile = grouping->profile;
	profile_string file =
		profile->locations.items[row].file ?: profile_function_at(profile, row)->file;
	if (file) {
		const char *path = tidied(&grouping->groups->names, profile_text(profile, file));
		return (struct candidate){.group = {.name = path, .file = path, .row = NO_INDEX}};
	}
	struct candidate module =
		module_candidate(profile, profile_function_at(profile, row)->module);
	module.group.row = NO_INDEX;
	if (module.group.kind == GROUP_REAL)
		module.group.name = arena_format(&grouping->groups->names, "[no source: %s]",
						 module.group.module);
	return module;
}

static struct candidate thread_candidate(struct grouping *grouping, uint32_t row)
{
	const struct profile *profile = grouping->profile;
	const struct profile_thread *thread = &profile->threads.items[row];
	const struct profile_process *process = &profile->processes.items[thread->process];
	struct group group = {.name = profile_text_or_null(profile, process->name) ?: "[unnamed]",
			      .row = thread->process};
	if (grouping->groups->by == GROUP_BY_THREAD) {
		group.name = profile_text_or_null(profile, thread->name) ?: group.name;
		group.row = row;
	} else if (grouping->groups->by == GROUP_BY_RANK) {
		group.row = process->rank;
		group.name = group.row == NO_INDEX
				     ? "[no rank]"
				     : arena_format(&grouping->groups->names, "rank %u", group.row);
	}
	bool joins_namesakes = grouping->groups->by == GROUP_BY_COMMAND;
	return (struct candidate){.group = group, .number = joins_namesakes ? 0 : group.row + 1ULL};
}

static struct candidate candidate_of(struct grouping *grouping, uint32_t row)
{
	switch (grouping->groups->by) {
	case GROUP_BY_FUNCTION:
		return function_candidate(grouping->profile, row);
	case GROUP_BY_LINE:
		return line_candidate(grouping, row);
	case GROUP_BY_FILE:
		return file_candidate(grouping, row);
	case GROUP_BY_MODULE:
		return module_candidate(grouping->profile, row);
	default:
		return thread_candidate(grouping, row);
	}
}

static struct error *add_candidate(struct grouping *grouping, struct candidate candidate)
{
	candidate.source = grouping->candidates.count;
	return candidate.group.name && vec_push(&grouping->candidates, candidate)
		       ? NULL
		       : error_no_memory();
}

static uint64_t declaration_key(const struct candidate *function, size_t name_length)
{
	uint64_t file = hash_bytes(function->file_key, strlen(function->file_key));
	return hash_pair(hash_pair(file, function->group.line),
			 hash_bytes(function->group.name, name_length));
}

/* A static C++ function of a header has its parameters only in the units where it has a symbol.
 * Where it is only inlined, it takes that name too. */
static struct error *complete_inlined_names(struct grouping *grouping)
{
	const struct profile_function *functions = grouping->profile->functions.items;
	SCOPED(id_map_fini) struct id_map whole_names = {0};
	vec_each(function, &grouping->candidates) {
		const char *open = function->file_key ? strrchr(function->group.name, '(') : NULL;
		if (open && functions[function->source].address &&
		    !id_map_set(&whole_names,
				declaration_key(function, open - function->group.name),
				function->source))
			return error_no_memory();
	}
	vec_each(function, &grouping->candidates) {
		if (!whole_names.entries.count || !function->file_key ||
		    functions[function->source].linkage_name)
			continue;
		uint32_t whole = id_map_get(
			&whole_names, declaration_key(function, strlen(function->group.name)));
		if (whole != NO_INDEX)
			function->group.name = grouping->candidates.items[whole].group.name;
	}
	return NULL;
}

static struct error *add_cut_reasons(struct grouping *grouping)
{
	vec_each(stack, &grouping->profile->stacks) {
		if (stack->parent != NO_INDEX)
			continue;
		const char *name = stack->end == STACK_COMPLETE
					   ? "[no frames]"
					   : arena_format(&grouping->groups->names, "[cut: %s]",
							  stack_end_name(stack->end));
		TRY(add_candidate(grouping, (struct candidate){.group = {.name = name,
									 .kind = GROUP_GAP,
									 .row = NO_INDEX}}));
		if (!vec_push(&grouping->ends, stack->end))
			return error_no_memory();
	}
	return NULL;
}

static bool is_absolute(const char *path)
{
	return path && path[0] == '/';
}

static int compare_but_number(const struct candidate *a, const struct candidate *b)
{
	if (a->function != b->function)
		return COMPARE(a->function, b->function);
	return text_compare(a->group.name, b->group.name)	?:
	       text_compare(a->path, b->path)			?:
	       text_compare(a->build_id, b->build_id)		?:
	       text_compare(a->file_key, b->file_key)		?:
	       COMPARE(a->group.line, b->group.line)		?:
								  COMPARE(a->group.kind, b->group.kind);
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = compare_but_number(a, b) ?: COMPARE(a->number, b->number);
	// The first speaks for its group, and an absolute path is the likelier to be found.
	order = order ?: COMPARE(a->is_body, b->is_body);
	order = order ?: is_absolute(b->group.file) - is_absolute(a->group.file);
	return order ?: text_compare(a->group.file, b->group.file);
}

/* Gives the bodies among sorted namesakes the number of the nearest other function, since a linker
 * keeps an object's code together. If there are only bodies, they join the first. */
static void number_bodies(struct candidate *namesakes, const struct candidate *end)
{
	const struct candidate *before = NULL, *after = namesakes;
	for (struct candidate *at = namesakes; at < end; at++) {
		if (!at->is_body) {
			before = at;
			continue;
		}
		while (after < end && (after < at || after->is_body))
			after++;
		bool is_after = after < end && (!before || after->number - at->number <
								   at->number - before->number);
		at->number = is_after ? after->number : (before ?: namesakes)->number;
	}
}

/* Without debug data, namesakes are told apart by address, and a body's is not its owner's. */
static void join_bodies_to_owners(struct grouping *grouping)
{
	struct candidate *all = grouping->candidates.items;
	bool any = false;
	for (uint32_t i = 0; i < grouping->candidates.count; i++) {
		if (!all[i].is_body || !all[i].number)
			continue;
		uint32_t first = i;
		while (first && compare_but_number(&all[first - 1], &all[i]) == 0)
			first--;
		while (i + 1 < grouping->candidates.count &&
		       compare_but_number(&all[first], &all[i + 1]) == 0)
			i++;
		number_bodies(all + first, all + i + 1);
		any = true;
	}
	if (any)
		vec_sort(&grouping->candidates, compare_candidates);
}

/* Gives each candidate's group, by its source. */
static struct error *join_candidates(struct grouping *grouping, uint32_t *group_of)
{
	vec_sort(&grouping->candidates, compare_candidates);
	join_bodies_to_owners(grouping);
	const struct candidate *first = NULL;
	vec_each(candidate, &grouping->candidates) {
		// An inlined call has no address, and so joins its namesakes.
		if (!first || compare_but_number(first, candidate) != 0 ||
		    (first->number && first->number != candidate->number)) {
			first = candidate;
			if (!vec_push(&grouping->groups->list, first->group))
				return error_no_memory();
		}
		group_of[candidate->source] = grouping->groups->list.count - 1;
	}
	return NULL;
}

/* The candidate that speaks for a location or a thread. */
static uint32_t source_of(const struct grouping *grouping, uint32_t member)
{
	if (grouping->groups->by == GROUP_BY_FUNCTION)
		return grouping->profile->locations.items[member].function;
	if (grouping->groups->by == GROUP_BY_MODULE)
		return profile_function_at(grouping->profile, member)->module;
	return member;
}

static struct error *make_groups(struct grouping *grouping)
{
	const struct profile *profile = grouping->profile;
	struct groups *groups = grouping->groups;
	uint32_t members =
		group_by_is_code(groups->by) ? profile->locations.count : profile->threads.count;
	uint32_t sources = members;
	if (groups->by == GROUP_BY_FUNCTION)
		sources = profile->functions.count;
	else if (groups->by == GROUP_BY_MODULE)
		sources = profile->modules.count;
	uint64_t most = sources + MOST_CUT_REASONS;
	if (!huge_pages_reserve(&grouping->candidates, most) ||
	    !huge_pages_reserve(&groups->list, most))
		return error_no_memory();
	for (uint32_t row = 0; row < sources; row++)
		TRY(add_candidate(grouping, candidate_of(grouping, row)));
	if (groups->by == GROUP_BY_FUNCTION)
		TRY(complete_inlined_names(grouping));
	if (group_by_is_code(groups->by))
		TRY(add_cut_reasons(grouping));

	AUTO(free)
	uint32_t *group_of = huge_pages_calloc(grouping->candidates.count, sizeof(uint32_t));
	groups->of = huge_pages_calloc(members, sizeof(*groups->of));
	if (!group_of || !groups->of)
		return error_no_memory();
	TRY(join_candidates(grouping, group_of));
	for (uint32_t row = 0; row < members; row++)
		groups->of[row] = group_of[source_of(grouping, row)];
	for (uint32_t i = 0; i < grouping->ends.count; i++)
		if (!id_map_set(&groups->gaps, grouping->ends.items[i], group_of[sources + i]))
			return error_no_memory();
	return NULL;
}

struct error *groups_init(struct groups *groups, const struct profile *profile, enum group_by by)
{
	*groups = (struct groups){.by = by};
	struct grouping grouping = {.groups = groups, .profile = profile};
	struct error *err = by == GROUP_BY_LINE
				    ? groups_init(&grouping.functions, profile, GROUP_BY_FUNCTION)
				    : NULL;
	err = err ?: make_groups(&grouping);
	groups_fini(&grouping.functions);
	vec_fini(&grouping.candidates);
	vec_fini(&grouping.ends);
	return err;
}

void groups_fini(struct groups *groups)
{
	vec_fini(&groups->list);
	free(TAKE(groups->of));
	id_map_fini(&groups->gaps);
	arena_fini(&groups->names);
}

bool group_is_state(const struct group *group, enum profile_state state)
{
	return group->kind == GROUP_STATE && group->module &&
	       text_equal(group->module, profile_state_names[state].module);
}
