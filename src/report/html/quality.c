#include "report/html/quality.h"

#include "base/containers/interner.h"
#include "report/quality_summary.h"

/* Of the running or the blocked time that has a stack. */
struct stack_tallies {
	uint32_t whole, with_trait[QUALITY_TRAIT_COUNT];
};

struct note_tallies {
	uint32_t part, whole;
};

struct quality_tallies {
	struct html_tallies *tallies;
	struct stack_tallies running, blocked;
	uint32_t on_cpu, not_sampled, runnable;
	struct interner texts;		// of notes
	VEC(struct note_tallies) notes; // by text
};

static void quality_tallies_fini(struct quality_tallies *own)
{
	interner_fini(&own->texts);
	vec_fini(&own->notes);
}

/* NULL without memory. */
static struct note_tallies *note_of(struct quality_tallies *own, const char *text)
{
	uint32_t id = interner_add(&own->texts, text, strlen(text));
	return id != NO_INDEX && vec_resize(&own->notes, own->texts.strings.count)
		       ? &own->notes.items[id]
		       : NULL;
}

static void add_tally(struct quality_tallies *own, uint32_t *set, uint32_t *tally)
{
	*set = html_tallies_join(own->tallies, *set, html_tally(own->tallies, tally));
}

static struct error *find_set(struct quality_tallies *own, enum profile_state state,
			      const struct quality_marks *marks, uint32_t *set)
{
	struct stack_tallies *stacks =
		state == PROFILE_STATE_BLOCKED ? &own->blocked : &own->running;
	*set = 0;
	if (!profile_state_is_wait(state))
		add_tally(own, set, &own->on_cpu);
	if (state == PROFILE_STATE_NOT_SAMPLED)
		add_tally(own, set, &own->not_sampled);
	if (state == PROFILE_STATE_RUNNABLE)
		add_tally(own, set, &own->runnable);
	if (profile_state_has_stack(state))
		add_tally(own, set, &stacks->whole);
	for (enum quality_trait trait = 0; trait < QUALITY_TRAIT_COUNT; trait++)
		if (marks->traits >> trait & 1)
			add_tally(own, set, &stacks->with_trait[trait]);
	for (size_t i = 0; i < COUNT_OF(marks->notes); i++) {
		if (!marks->notes[i])
			continue;
		struct note_tallies *note = note_of(own, marks->notes[i]);
		if (!note)
			return error_no_memory();
		add_tally(own, set, &note->part);
		note->whole = profile_state_has_stack(state) ? stacks->whole : own->on_cpu;
	}
	return NULL;
}

static void write_stacks(struct json *json, const char *key, const struct stack_tallies *stacks)
{
	json_begin_object(json, key);
	json_unsigned(json, "whole", stacks->whole);
	json_unsigned(json, "complete", stacks->with_trait[QUALITY_COMPLETE]);
	json_unsigned(json, "inferred", stacks->with_trait[QUALITY_INFERRED]);
	json_unsigned(json, "named", stacks->with_trait[QUALITY_NAMED]);
	json_unsigned(json, "with_line", stacks->with_trait[QUALITY_WITH_LINE]);
	json_end_object(json);
}

static struct error *write_tallies(const struct profile *profile, const struct quality *quality,
				   struct html_tallies *tallies, struct json *json)
{
	SCOPED(quality_tallies_fini) struct quality_tallies own = {.tallies = tallies};
	for (uint32_t i = 0, set; i < profile->totals.count; i++) {
		TRY(find_set(&own, profile->totals.items[i].activity.state, &quality->marks[i],
			     &set));
		html_tallies_count(tallies, i, set);
	}
	json_begin_object(json, "quality_tallies");
	write_stacks(json, "running", &own.running);
	write_stacks(json, "blocked", &own.blocked);
	json_unsigned(json, "on_cpu", own.on_cpu);
	json_unsigned(json, "not_sampled", own.not_sampled);
	json_unsigned(json, "runnable", own.runnable);
	json_begin_array(json, "notes");
	vec_each(each, &quality->notes) {
		const struct note_tallies *note = note_of(&own, each->text);
		if (!note)
			return error_no_memory();
		json_begin_object(json, NULL);
		json_unsigned(json, "part", note->part);
		json_unsigned(json, "whole", note->whole);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
	return NULL;
}

struct error *html_quality_write(const struct view *view, struct html_tallies *tallies,
				 struct json *json)
{
	SCOPED(quality_fini) struct quality quality = {0};
	TRY(tallies ? quality_init_with_marks(&quality, view) : quality_init(&quality, view));
	quality_summary_write_json(view, &quality, json, "quality");
	uint32_t that_matter = 0;
	vec_each(note, &quality.notes)
		that_matter += !note->is_trifle;
	json_unsigned(json, "notes_that_matter", that_matter);
	return tallies ? write_tallies(view->profile, &quality, tallies, json) : NULL;
}
