#include "analysis/filter/selection.h"

#include "analysis/other_events.h"
#include "analysis/source/source_stacks.h"
#include "analysis/view_totals.h"
#include "base/progress.h"
#include "base/text/suggest.h"
#include "base/text/text.h"
#include "events/event.h"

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

static uint32_t source_stack_of(const struct selection *selection, uint32_t stack)
{
	return selection->source_stacks ? selection->source_stacks[stack] : stack;
}

static struct error *move_totals(struct selection *selection, struct profile *profile)
{
	uint32_t kept = 0;
	vec_each(total, &profile->totals) {
		if (total->activity.event != selection->event)
			continue;
		total->activity.stack = source_stack_of(selection, total->activity.stack);
		if (total->activity.state != PROFILE_STATE_RUNNING)
			TRY(state_frames_add(&selection->states, profile, &total->activity));
		profile->totals.items[kept++] = *total;
	}
	profile->totals.count = kept;
	return NULL;
}

/* Does what move_totals has done. False if there was no such total. */
static bool move_activity(const struct selection *selection, struct profile_activity *activity)
{
	if (activity->event != selection->event)
		return false;
	activity->stack = source_stack_of(selection, activity->stack);
	activity->stack = state_frames_find(&selection->states, activity);
	return activity->stack != NO_INDEX;
}

static void move_sums(const struct selection *selection, struct thread_totals *by_thread)
{
	vec_each(sum, &by_thread->sums)
		if (sum->activity.stack != NO_INDEX && !move_activity(selection, &sum->activity))
			sum->activity.stack = NO_INDEX;
}

static void move_waits(const struct selection *selection, struct profile *profile)
{
	uint32_t kept = 0;
	vec_each(wait, &profile->waits)
		if (wait->activity.state < PROFILE_STATE_COUNT &&
		    move_activity(selection, &wait->activity))
			profile->waits.items[kept++] = *wait;
	profile->waits.count = kept;
}

static bool has_scripts(const struct profile *profile)
{
	vec_each(module, &profile->modules)
		if (module->kind == PROFILE_MODULE_SCRIPT)
			return true;
	return false;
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
	TRY(other_events_describe(profile, selection->event, &view->other_events));
	view->folds_unnamed = filter->folds_unnamed && !filter->native;
	TRY(profile_locate_all_frames(profile));
	TRY(source_stacks_make(profile, filter->native, &selection->regions,
			       &selection->source_stacks));
	view->regions = selection->regions;
	view->hides_runtimes = !filter->native && (view->regions.count || has_scripts(profile));
	TRY(move_totals(selection, profile));
	if (view->by_thread)
		move_sums(selection, view->by_thread);
	move_waits(selection, profile);
	return narrowing_init(&selection->narrowing, filter, view);
}

void selection_fini(struct selection *selection)
{
	free(TAKE(selection->source_stacks));
	vec_fini(&selection->regions);
	state_frames_fini(&selection->states);
	narrowing_fini(&selection->narrowing);
}

bool selection_keeps(const struct selection *selection, struct profile_activity *activity)
{
	return move_activity(selection, activity) &&
	       narrowing_keeps(&selection->narrowing, activity);
}
