#include "analysis/filter/selection.h"

#include "analysis/filter/idle_threads.h"
#include "analysis/filter/pattern.h"
#include "analysis/filter/rewrite.h"
#include "analysis/source/source_stacks.h"
#include "base/containers/huge_pages.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/text/number_list.h"
#include "base/text/piece.h"
#include "base/text/suggest.h"
#include "base/text/text.h"
#include "events/event.h"

static struct error *check_numbers(const char *option, const filter_list *lists)
{
	vec_each(list, lists)
		if (!number_list_is_valid(*list))
			return error_new(ERROR_USAGE,
					 "--%s takes numbers such as 7 or 0-3,7, not '%s'", option,
					 *list);
	return NULL;
}

static unsigned states_named(struct bytes word)
{
	enum { BLOCKED = 1 << PROFILE_STATE_BLOCKED, RUNNABLE = 1 << PROFILE_STATE_RUNNABLE };
	static const struct {
		const char *name;
		unsigned states;
	} names[] = {
		{"running", ~(BLOCKED | RUNNABLE)}, {"blocked", BLOCKED}, {"runnable", RUNNABLE}};
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (word.size == strlen(names[i].name) &&
		    strncasecmp((const char *)word.data, names[i].name, word.size) == 0)
			return names[i].states;
	return 0;
}

static struct error *choose_states(const filter_list *lists, unsigned *out)
{
	*out = lists->count ? 0 : ~0U;
	vec_each(list, lists) {
		struct bytes rest = text_bytes(*list);
		do {
			unsigned states = states_named(piece_trim(piece_take_until(&rest, ',')));
			if (!states)
				return error_new(
					ERROR_USAGE,
					"--state takes running, blocked or runnable, not '%s'",
					*list);
			*out |= states;
		} while (rest.size);
	}
	return NULL;
}

struct error *selection_check(const struct filter *filter)
{
	TRY(choose_states(&filter->states, &(unsigned){0}));
	TRY(check_numbers("pid", &filter->pids));
	return check_numbers("rank", &filter->ranks);
}

static struct error *choose_event(const struct profile *profile, const char *name, uint32_t *out)
{
	*out = NO_INDEX;
	vec_each(total, &profile->totals)
		*out = MIN(*out, total->activity.event);
	if (!name && *out == NO_INDEX && profile->events.count)
		*out = 0;
	if (!name)
		return NULL;
	struct suggestions nearest = {.wanted = name};
	for (*out = 0; *out < profile->events.count; ++*out) {
		const char *known = profile_text(profile, profile->events.items[*out].name);
		if (strcasecmp(known, name) == 0)
			return NULL;
		suggestions_offer(&nearest, known);
	}
	for (*out = 0; *out < profile->events.count; ++*out)
		if (event_names_match(profile_text(profile, profile->events.items[*out].name),
				      name))
			return NULL;
	if (text_equal(name, PROFILE_RESIDENT_PEAK) || text_equal(name, PROFILE_RESIDENT_END))
		return error_new(ERROR_NOT_FOUND,
				 "no event '%s' was recorded; record with 'sonde record --memory'",
				 name);
	return suggestions_advise(&nearest,
				  error_new(ERROR_NOT_FOUND, "no event '%s' was recorded", name));
}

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

static const char *thread_name(const struct profile *profile, uint32_t row)
{
	const struct profile_thread *thread = &profile->threads.items[row];
	return profile_text(profile,
			    thread->name ?: profile->processes.items[thread->process].name);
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

/* Gives a flag for each row, for the caller to free. An entry that matches nothing is a notice,
 * unless `must_match` is set and no other matches either. */
static struct error *mark_rows(const struct profile *profile, struct named_rows rows,
			       const filter_list *entries, bool must_match, bool **out)
{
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

static struct error *choose_threads(struct selection *selection, const struct profile *profile,
				    const struct filter *filter)
{
	uint32_t count = profile->threads.count;
	const struct {
		const filter_list *entries;
		struct named_rows rows;
	} tests[] = {
		{&filter->threads,
		 {.noun = "thread", .count = count, .name = thread_name, .number = thread_id}},
		{&filter->pids,
		 {.noun = "process id", .count = count, .name = thread_name, .number = thread_pid}},
		{&filter->ranks,
		 {.noun = "rank", .count = count, .name = thread_name, .number = thread_rank}},
	};
	selection->threads = malloc(count + 1ULL);
	if (!selection->threads)
		return error_no_memory();
	memset(selection->threads, true, count);
	for (size_t i = 0; i < COUNT_OF(tests); i++) {
		AUTO(free) bool *marks = NULL;
		TRY(mark_rows(profile, tests[i].rows, tests[i].entries, !filter->may_match_nothing,
			      &marks));
		for (uint32_t row = 0; tests[i].entries->count && row < count; row++)
			selection->threads[row] &= marks[row];
	}
	return NULL;
}

static struct named_rows functions_of(const struct profile *profile)
{
	return (struct named_rows){
		.noun = "function", .count = profile->functions.count, .name = function_name};
}

enum { IN_FOCUS = 1 << 0, IN_MODULE = 1 << 1, IS_STATE = 1 << 2 };

/* Stores for each frame which of those it is. */
static struct error *test_frames(const struct profile *profile, const struct filter *filter,
				 uint8_t *passed)
{
	AUTO(free) bool *functions = NULL;
	AUTO(free) bool *modules = NULL;
	AUTO(free) bool *chains = huge_pages_calloc(profile->locations.count, sizeof(bool));
	if (!chains)
		return error_no_memory();
	struct named_rows module_rows = {.noun = "module",
					 .count = profile->modules.count,
					 .name = profile_module_name,
					 .path = module_path};
	bool must_match = !filter->may_match_nothing;
	TRY(mark_rows(profile, functions_of(profile), &filter->focus, must_match, &functions));
	TRY(mark_rows(profile, module_rows, &filter->modules, must_match, &modules));
	vec_each(location, &profile->locations)
		chains[location - profile->locations.items] =
			functions[location->function] ||
			(location->caller != NO_INDEX && chains[location->caller]);
	vec_each(frame, &profile->frames)
		*passed++ = (chains[frame->location] ? IN_FOCUS : 0) |
			    (modules[frame->module] ? IN_MODULE : 0) |
			    (profile_module_is_state(profile, frame->module) ? IS_STATE : 0);
	return NULL;
}

/* Stores for each stack which of the two tests it passes. */
static struct error *test_stacks(const struct profile *profile, const struct filter *filter,
				 uint8_t *passed)
{
	uint8_t given =
		(filter->focus.count ? 0 : IN_FOCUS) | (filter->modules.count ? 0 : IN_MODULE);
	memset(passed, given, profile->stacks.count);
	if (given == (IN_FOCUS | IN_MODULE))
		return NULL;
	AUTO(free) uint8_t *frames = huge_pages_calloc(profile->frames.count, sizeof(*frames));
	TRY(frames ? test_frames(profile, filter, frames) : error_no_memory());
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile->stacks.items[i];
		if (stack.parent == NO_INDEX)
			continue;
		// A wait belongs to the module that made the call.
		uint8_t own = frames[stack.frame];
		uint8_t inherited = own & IS_STATE ? IN_FOCUS | IN_MODULE : IN_FOCUS;
		passed[i] |= (passed[stack.parent] & inherited) | (own & ~IS_STATE);
	}
	return NULL;
}

static struct error *choose_stacks(struct selection *selection, struct profile *profile,
				   const struct filter *filter)
{
	uint32_t count = profile->stacks.count;
	AUTO(free) uint8_t *passed = calloc(count + 1ULL, 1);
	selection->stacks = huge_pages_calloc(count, sizeof(*selection->stacks));
	if (!passed || !selection->stacks)
		return error_no_memory();
	TRY(test_stacks(profile, filter, passed));
	if (filter->no_inlines)
		rewrite_without_inlines(profile);
	for (uint32_t i = 0; i < count; i++)
		selection->stacks[i] = i;
	if (filter->hide.count || filter->fold_recursion) {
		AUTO(free) bool *hidden = NULL;
		TRY(mark_rows(profile, functions_of(profile), &filter->hide, false, &hidden));
		TRY(rewrite_stacks(profile, hidden, filter->fold_recursion, selection->stacks));
	}
	for (uint32_t i = 0; i < count; i++)
		if (passed[i] != (IN_FOCUS | IN_MODULE))
			selection->stacks[i] = NO_INDEX;
	return NULL;
}

static void narrow_totals(const struct selection *selection, struct view *view)
{
	uint32_t kept = 0;
	vec_each(total, &view->profile->totals) {
		if (total->activity.event != selection->event)
			continue;
		view->unfiltered_weight += total->weight;
		if (selection_keeps(selection, &total->activity))
			view->profile->totals.items[kept++] = *total;
		else
			view->is_filtered = true;
	}
	view->profile->totals.count = kept;
}

static void narrow_waits(const struct selection *selection, struct profile *profile)
{
	uint32_t kept = 0;
	vec_each(wait, &profile->waits)
		if (wait->activity.state < PROFILE_STATE_COUNT &&
		    selection_keeps(selection, &wait->activity))
			profile->waits.items[kept++] = *wait;
	profile->waits.count = kept;
}

static uint32_t source_stack_of(const struct selection *selection, uint32_t stack)
{
	return selection->source_stacks ? selection->source_stacks[stack] : stack;
}

struct error *selection_init(struct selection *selection, const struct filter *filter,
			     struct view *view)
{
	progress_post("filtering", 0, 0);
	struct profile *profile = view->profile;
	*selection = (struct selection){0};
	TRY(choose_event(profile, filter->event, &selection->event));
	if (selection->event != NO_INDEX)
		view->event = profile->events.items[selection->event];
	TRY(choose_states(&filter->states, &selection->kept_states));
	TRY(choose_threads(selection, profile, filter));
	view->kept_threads = selection->threads;
	view->folds_unnamed = filter->folds_unnamed && !filter->native;
	TRY(profile_locate_all_frames(profile));
	TRY(source_stacks_make(profile, filter->native, &selection->regions,
			       &selection->source_stacks));
	view->regions = selection->regions;
	vec_each(total, &profile->totals) {
		struct profile_activity activity = total->activity;
		activity.stack = source_stack_of(selection, activity.stack);
		if (activity.state != PROFILE_STATE_RUNNING)
			TRY(state_frames_add(&selection->states, profile, &activity));
	}
	if (filter->hide.count || filter->fold_recursion || filter->no_inlines ||
	    filter->focus.count || filter->modules.count)
		TRY(choose_stacks(selection, profile, filter));
	if (filter->waiting.count)
		TRY(mark_rows(profile, functions_of(profile), &filter->waiting, false,
			      &selection->waiting));
	view->waiting_functions = selection->waiting;
	// Whoever names a state, a thread or a function wants to see it.
	AUTO(free) bool *idle = NULL;
	if (!filter->states.count && !filter->threads.count && !filter->focus.count)
		TRY(idle_threads_find(profile, selection->event, &idle));
	narrow_totals(selection, view);
	if (idle)
		TRY(idle_threads_drop(profile, idle, selection->threads, &view->idle_threads,
				      &view->idle_weight));
	view->unfiltered_weight -= view->idle_weight;
	narrow_waits(selection, profile);
	profile_drop_indices(profile);
	return NULL;
}

void selection_fini(struct selection *selection)
{
	free(TAKE(selection->threads));
	free(TAKE(selection->source_stacks));
	free(TAKE(selection->stacks));
	free(TAKE(selection->waiting));
	vec_fini(&selection->regions);
	state_frames_fini(&selection->states);
}

bool selection_keeps(const struct selection *selection, struct profile_activity *activity)
{
	if (activity->event != selection->event || !selection->threads[activity->thread] ||
	    !(selection->kept_states >> activity->state & 1))
		return false;
	activity->stack = source_stack_of(selection, activity->stack);
	activity->stack = state_frames_find(&selection->states, activity);
	if (selection->stacks && activity->stack != NO_INDEX)
		activity->stack = selection->stacks[activity->stack];
	return activity->stack != NO_INDEX;
}
