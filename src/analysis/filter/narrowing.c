#include "analysis/filter/narrowing.h"

#include "analysis/filter/idle_threads.h"
#include "analysis/filter/rewrite.h"
#include "analysis/filter/row_marks.h"
#include "analysis/view_totals.h"
#include "base/containers/huge_pages.h"
#include "base/text/number_list.h"
#include "base/text/piece.h"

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

struct error *narrowing_check(const struct filter *filter)
{
	TRY(choose_states(&filter->states, &(unsigned){0}));
	TRY(check_numbers("pid", &filter->pids));
	return check_numbers("rank", &filter->ranks);
}

static struct error *choose_threads(struct narrowing *narrowing, const struct profile *profile,
				    const struct filter *filter)
{
	uint32_t count = profile->threads.count;
	const struct {
		const filter_list *entries;
		enum marked_rows rows;
	} tests[] = {{&filter->threads, MARK_THREADS},
		     {&filter->pids, MARK_THREADS_BY_PID},
		     {&filter->ranks, MARK_THREADS_BY_RANK}};
	narrowing->threads = malloc(count + 1ULL);
	if (!narrowing->threads)
		return error_no_memory();
	memset(narrowing->threads, true, count);
	for (size_t i = 0; i < COUNT_OF(tests); i++) {
		AUTO(free) bool *marks = NULL;
		TRY(row_marks_make(profile, tests[i].rows, tests[i].entries,
				   !filter->may_match_nothing, &marks));
		for (uint32_t row = 0; tests[i].entries->count && row < count; row++)
			narrowing->threads[row] &= marks[row];
	}
	return NULL;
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
	bool must_match = !filter->may_match_nothing;
	TRY(row_marks_make(profile, MARK_FUNCTIONS, &filter->focus, must_match, &functions));
	TRY(row_marks_make(profile, MARK_MODULES, &filter->modules, must_match, &modules));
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

static bool replaces_stacks(const struct filter *filter)
{
	return filter->hide.count || filter->only.count || filter->root.count ||
	       filter->fold_recursion;
}

bool narrowing_rewrites_stacks(const struct filter *filter)
{
	return replaces_stacks(filter) || filter->no_inlines;
}

static struct error *replace_stacks(struct profile *profile, const struct filter *filter,
				    uint32_t *new_stacks)
{
	AUTO(free) bool *hidden = NULL;
	AUTO(free) bool *shown = NULL;
	AUTO(free) bool *roots = NULL;
	bool must_match = !filter->may_match_nothing;
	TRY(row_marks_make(profile, MARK_FUNCTIONS, &filter->hide, false, &hidden));
	TRY(row_marks_make(profile, MARK_FUNCTIONS, &filter->only, must_match, &shown));
	TRY(row_marks_make(profile, MARK_FUNCTIONS, &filter->root, must_match, &roots));
	// A wait must not pass for its caller's own time.
	for (uint32_t row = 0; filter->only.count && row < profile->functions.count; row++)
		hidden[row] |=
			!shown[row] && !roots[row] &&
			!profile_module_is_state(profile, profile->functions.items[row].module);
	struct rewrite_rules rules = {.hidden = hidden,
				      .roots = filter->root.count ? roots : NULL,
				      .folds_recursion = filter->fold_recursion};
	return rewrite_stacks(profile, &rules, new_stacks);
}

static struct error *choose_stacks(struct narrowing *narrowing, struct profile *profile,
				   const struct filter *filter)
{
	uint32_t count = profile->stacks.count;
	AUTO(free) uint8_t *passed = calloc(count + 1ULL, 1);
	narrowing->stacks = huge_pages_calloc(count, sizeof(*narrowing->stacks));
	if (!passed || !narrowing->stacks)
		return error_no_memory();
	TRY(test_stacks(profile, filter, passed));
	if (filter->no_inlines)
		rewrite_without_inlines(profile);
	for (uint32_t i = 0; i < count; i++)
		narrowing->stacks[i] = i;
	if (replaces_stacks(filter))
		TRY(replace_stacks(profile, filter, narrowing->stacks));
	for (uint32_t i = 0; i < count; i++)
		if (passed[i] != (IN_FOCUS | IN_MODULE))
			narrowing->stacks[i] = NO_INDEX;
	return NULL;
}

static void narrow_sums(const struct narrowing *narrowing, struct thread_totals *by_thread)
{
	vec_each(sum, &by_thread->sums)
		if (sum->activity.stack != NO_INDEX &&
		    !narrowing_keeps_stack(narrowing, &sum->activity))
			sum->activity.stack = NO_INDEX;
}

static struct error *narrow_totals(const struct narrowing *narrowing, struct view *view)
{
	struct profile *profile = view->profile;
	struct cost before = {0};
	uint32_t kept = 0;
	vec_each(total, &profile->totals) {
		cost_add(&before, cost_of(total));
		if (narrowing_keeps_stack(narrowing, &total->activity))
			profile->totals.items[kept++] = *total;
	}
	profile->totals.count = kept;
	if (view->by_thread)
		narrow_sums(narrowing, view->by_thread);
	TRY(view_keep_threads(view, narrowing->threads));
	view->unfiltered_weight += before.weight;
	cost_subtract(&before, view_whole(view));
	if (!cost_is_zero(before))
		view->is_filtered = view->is_narrowed = true;
	return NULL;
}

static void narrow_waits(const struct narrowing *narrowing, struct profile *profile)
{
	uint32_t kept = 0;
	vec_each(wait, &profile->waits)
		if (narrowing_keeps(narrowing, &wait->activity))
			profile->waits.items[kept++] = *wait;
	profile->waits.count = kept;
}

struct error *narrowing_init(struct narrowing *narrowing, const struct filter *filter,
			     struct view *view)
{
	struct profile *profile = view->profile;
	TRY(choose_states(&filter->states, &narrowing->kept_states));
	TRY(choose_threads(narrowing, profile, filter));
	view->kept_threads = narrowing->threads;
	if (narrowing_rewrites_stacks(filter) || filter->focus.count || filter->modules.count)
		TRY(choose_stacks(narrowing, profile, filter));
	if (filter->waiting.count)
		TRY(row_marks_make(profile, MARK_FUNCTIONS, &filter->waiting, false,
				   &narrowing->waiting));
	view->waiting_functions = narrowing->waiting;
	// Whoever names a state, a thread or a function wants to see it.
	AUTO(free) bool *idle = NULL;
	if (!filter->keeps_idle_threads && !filter->states.count && !filter->threads.count &&
	    !filter->focus.count && !filter->root.count)
		TRY(idle_threads_find(view, &idle));
	TRY(narrow_totals(narrowing, view));
	if (idle)
		TRY(idle_threads_drop(view, idle, narrowing->threads));
	view->unfiltered_weight -= view->idle_weight;
	narrow_waits(narrowing, profile);
	profile_drop_indices(profile);
	return NULL;
}

void narrowing_fini(struct narrowing *narrowing)
{
	free(TAKE(narrowing->threads));
	free(TAKE(narrowing->stacks));
	free(TAKE(narrowing->waiting));
}
