#include "report/quality_summary.h"

#include "analysis/memory/resident.h"
#include "base/text/text.h"
#include "base/text/time_text.h"
#include "report/records.h"
#include "report/text/shorten.h"

enum { MAX_NOTES = 8 };

/* A sentence of figures and fixed words, whose length is bounded. */
struct sentence {
	char text[320];
};

PRINTF_LIKE(2, 3) static void say(struct sentence *sentence, const char *format, ...)
{
	size_t used = strlen(sentence->text);
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(sentence->text + used, sizeof(sentence->text) - used, format, arguments);
	va_end(arguments);
}

static struct figure percent(double share)
{
	return share > 0 ? figure_percent(share) : (struct figure){"0%"};
}

static void write_command(const struct profile_run *run, const struct profile *profile,
			  FILE *stream, struct text_style style)
{
	struct sentence end = {""};
	if (run->signal)
		say(&end, " (killed by signal %u)", run->signal);
	else if (run->flags & PROFILE_RUN_EXITED && run->exit_status)
		say(&end, " (exit status %u)", run->exit_status);
	struct paragraph command;
	paragraph_make_printable(&command, profile_text(profile, run->command));
	if (style.width)
		shorten_end(command.text, style.width - 10);
	if (run->command)
		paragraph_write(stream, style, "Command", "%s%s", command.text, end.text);
}

void quality_summary_write_idle(const struct view *view, FILE *stream, struct text_style style)
{
	if (view->idle_threads)
		paragraph_write(
			stream, style, "Idle",
			"%s in %s more thread%s that only slept, which shares leave out; see --state blocked",
			figure_amount(view, view_amount(view, view->idle_weight)).text,
			figure_count(view->idle_threads).text, plural(view->idle_threads));
}

void quality_summary_write_title(const struct view *view, FILE *stream, struct text_style style)
{
	const struct profile *profile = view->profile;
	struct sentence runs = {""};
	if (profile->runs.count > 1)
		say(&runs, " (%s recordings)", figure_count(profile->runs.count).text);
	if (view_began_at(view))
		say(&runs, ", begun %s", figure_date(view_began_at(view)).text);
	paragraph_write(stream, style, "Profile", "%s%s", view->title, runs.text);
	if (profile->runs.count)
		write_command(&profile->runs.items[0], profile, stream, style);
}

void quality_summary_write_head(const struct view *view, const struct quality *quality,
				FILE *stream, struct text_style style)
{
	struct sentence extent = {""};
	quality_summary_write_title(view, stream, style);
	struct cost whole = quality->whole;
	uint64_t runnable = quality->in_state[PROFILE_STATE_RUNNABLE];
	if (quality->has_wall_time) {
		say(&extent, " (%s running, %s blocked",
		    figure_amount(view, view_amount(view, whole.weight - whole.blocked - runnable))
			    .text,
		    figure_amount(view, view_amount(view, whole.blocked)).text);
		if (runnable)
			say(&extent, ", %s waiting for a CPU",
			    figure_amount(view, view_amount(view, runnable)).text);
		say(&extent, ")");
	}
	if (resident_event_meaning(view))
		say(&extent, " (by first touch, not allocation)");
	if (quality->threads > 1)
		say(&extent, " in %s threads", figure_count(quality->threads).text);
	if (quality->processes > 1)
		say(&extent, " of %s processes", figure_count(quality->processes).text);
	if (!isnan(quality->elapsed_seconds))
		say(&extent, "; the run took %s", figure_seconds(quality->elapsed_seconds).text);
	if (view->event.name)
		paragraph_write(stream, style, "Total", "%s of %s%s",
				figure_amount(view, view_amount(view, whole.weight)).text,
				quality->has_wall_time ? "wall time" : view_event_name(view),
				extent.text);
	quality_summary_write_idle(view, stream, style);
	if (view->is_filtered)
		paragraph_write(stream, style, "Filtered",
				"to %s of the profile; shares are of that part",
				percent(share_of(whole.weight, view->unfiltered_weight)).text);
	fputc('\n', stream);
}

void quality_summary_write_samples(const struct view *view, const struct quality *quality,
				   FILE *stream, struct text_style style)
{
	struct sentence line = {""};
	uint64_t samples = quality->whole.samples;
	if (quality->has_sample_count)
		say(&line, "%s sample%s, %s lost", figure_count(samples).text, plural(samples),
		    quality->lost_samples ? figure_count(quality->lost_samples).text : "none");
	else
		say(&line, "the number of samples is not known");
	if (quality->throttled_samples)
		say(&line, ", %s throttled", figure_count(quality->throttled_samples).text);
	bool lacks_stacks = quality->with_stack < 0.99;
	if (lacks_stacks)
		say(&line, "; %s of the %s has no stack", percent(1 - quality->with_stack).text,
		    resident_event_meaning(view) ? "memory" : "CPU time");
	if (!isnan(quality->named)) {
		bool is_mixed = quality->whole.blocked && quality->with_stack > 0;
		say(&line, "; %sstacks %s complete",
		    lacks_stacks && quality->with_stack > 0 ? "in the rest, "
		    : is_mixed				    ? "while running, "
							    : "",
		    percent(quality->complete_stacks).text);
		if (quality->inferred_stacks > 0)
			say(&line, " (%s with an inferred caller)",
			    percent(quality->inferred_stacks).text);
		say(&line, "; %s named, %s with a line", percent(quality->named).text,
		    percent(quality->with_line).text);
	}
	paragraph_write(stream, style, "Quality", "%s", line.text);
}

static void write_note(const struct quality_note *note, const char *advice, FILE *stream,
		       struct text_style style)
{
	struct sentence label = {""};
	if (note->share > 0)
		say(&label, "%7s", percent(note->share).text);
	else // a share of 0 is a module without names that is seen only among the callers
		say(&label, "%s", isnan(note->share) ? "Note" : "Callers");
	paragraph_write(stream, style, label.text, "%s%s%s", note->text, advice ? "; " : "",
			advice ?: "");
}

void quality_summary_write_notes(const struct quality *quality, enum notes_shown notes,
				 FILE *stream, struct text_style style)
{
	const char *given[MAX_NOTES];
	uint32_t shown = 0;
	vec_each(note, &quality->notes) {
		if (notes != NOTES_IN_FULL && (shown == MAX_NOTES || note->is_trifle))
			continue;
		const char *advice = note->advice;
		for (uint32_t i = 0; advice && i < MIN(shown, MAX_NOTES); i++)
			if (text_equal(given[i], advice))
				advice = "the fix is as above";
		given[shown++ % MAX_NOTES] = note->advice ?: "";
		write_note(note, advice, stream, style);
	}
	uint32_t rest = quality->notes.count - shown;
	if (rest && shown == MAX_NOTES && notes == NOTES_THAT_MATTER)
		paragraph_write(stream, style, "", "and %u more note%s, which --threshold 0 lists",
				rest, plural(rest));
}

static void write_cpu_time(const struct quality *quality, FILE *stream, struct text_style style)
{
	struct sentence line = {""};
	say(&line, "%s with a stack + %s unknown in the kernel",
	    figure_seconds(quality->sampled_seconds).text,
	    figure_seconds(quality->unsampled_system_seconds).text);
	if (quality->not_sampled_seconds > 0)
		say(&line, " + %s not sampled", figure_seconds(quality->not_sampled_seconds).text);
	if (isnan(quality->user_seconds))
		say(&line, "; the kernel counted %s", figure_seconds(quality->cpu_seconds).text);
	else
		say(&line, "; the kernel counted %s user + %s system",
		    figure_seconds(quality->user_seconds).text,
		    figure_seconds(quality->system_seconds).text);
	paragraph_write(stream, style, "CPU time", "%s", line.text);
}

void quality_summary_write_quality(const struct view *view, const struct quality *quality,
				   enum notes_shown notes, FILE *stream, struct text_style style)
{
	quality_summary_write_samples(view, quality, stream, style);
	if (!isnan(quality->sampled_seconds) && !isnan(quality->cpu_seconds) && !view->is_filtered)
		write_cpu_time(quality, stream, style);
	quality_summary_write_notes(quality, notes, stream, style);
}

void quality_summary_write_json(const struct view *view, const struct quality *quality,
				struct json *json, const char *key)
{
	json_begin_object(json, key);
	json_unsigned(json, "samples", quality->whole.samples);
	json_bool(json, "samples_known", quality->has_sample_count);
	json_unsigned(json, "lost_samples", quality->lost_samples);
	json_unsigned(json, "throttled_samples", quality->throttled_samples);
	json_bool(json, "finished", quality->finished);
	json_number(json, "with_stack", quality->with_stack);
	json_number(json, "complete_stacks", quality->complete_stacks);
	json_number(json, "inferred_stacks", quality->inferred_stacks);
	json_number(json, "named", quality->named);
	json_number(json, "with_line", quality->with_line);
	json_number(json, "sampled_seconds", quality->sampled_seconds);
	json_number(json, "blocked_seconds",
		    quality->has_wall_time ? view_amount(view, quality->whole.blocked) : NAN);
	json_number(json, "runnable_seconds",
		    quality->has_wall_time
			    ? view_amount(view, quality->in_state[PROFILE_STATE_RUNNABLE])
			    : NAN);
	json_unsigned(json, "idle_threads", view->idle_threads);
	json_number(json, "idle_seconds",
		    quality->has_wall_time ? view_amount(view, view->idle_weight) : NAN);
	json_number(json, "not_sampled_seconds", quality->not_sampled_seconds);
	json_number(json, "unsampled_system_seconds", quality->unsampled_system_seconds);
	json_number(json, "cpu_seconds", quality->cpu_seconds);
	json_number(json, "user_seconds", quality->user_seconds);
	json_number(json, "system_seconds", quality->system_seconds);
	json_number(json, "elapsed_seconds", quality->elapsed_seconds);
	json_string(json, "began",
		    view_began_at(view) ? figure_utc(view_began_at(view)).text : NULL);
	json_number(json, "kept_by_filters",
		    view->is_filtered ? share_of(quality->whole.weight, view->unfiltered_weight)
				      : 1);
	json_begin_array(json, "notes");
	vec_each(note, &quality->notes) {
		records_begin_line(json);
		json_string(json, "reason", note->reason);
		json_string(json, "module", note->module);
		json_number(json, "share", note->share);
		json_string(json, "text", note->text);
		json_string(json, "advice", note->advice ?: note->text);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}
