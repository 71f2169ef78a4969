#include "report/comparison.h"

#include "analysis/diff/diff_counts.h"
#include "analysis/parallel/job_notes.h"
#include "analysis/parallel/spread.h"
#include "analysis/quality/quality.h"
#include "base/clock.h"
#include "base/text/figure.h"
#include "base/text/text.h"
#include "events/count_rows.h"

static struct error *check_like_first(const struct comparison *comparison, const struct view *view,
				      bool has_wall_time, const char *title)
{
	bool same_event =
		view_is_timed(view) || text_equal(comparison->event, view_event_name(view));
	if (same_event && view->event.unit == comparison->unit &&
	    has_wall_time == comparison->has_wall_time)
		return NULL;
	return error_new(ERROR_OTHER, "%s measured %s, but %s measured %s; record both alike",
			 comparison->runs.items[0].title,
			 comparison->has_wall_time ? "wall time" : comparison->event, title,
			 has_wall_time ? "wall time" : view_event_name(view));
}

static struct error *add_counts(struct comparison *comparison, struct compared_run *run,
				const struct profile *profile)
{
	SCOPED(counter_totals_fini) struct counter_totals totals = {0};
	TRY(counter_totals_init(&totals, profile, &(struct metric_table){0}, &(struct filter){0},
				COUNTS_BY_TOTAL));
	vec_each(figure, &totals.figures)
		if (text_equal(figure->name, comparison->event))
			run->amount = run->elapsed_seconds = figure->value;
	return diff_add_counts(&comparison->diff, run->side, &totals);
}

static struct error *add_samples(struct comparison *comparison, struct compared_run *run,
				 const struct view *view)
{
	SCOPED(working_threads_fini) struct working_threads working = {0};
	TRY(working_threads_init(&working, view));
	run->working_threads = working.count;
	run->working_ranks = working.ranks;
	if (!comparison->is_of_scaling)
		return diff_add_run(&comparison->diff, run->side, view);
	if (!view_is_timed(view))
		return error_new(
			ERROR_OTHER,
			"--scaling compares time, but %s measured %s; record it without -e",
			run->title, view_event_name(view));
	if (isnan(run->elapsed_seconds))
		return error_new(
			ERROR_OTHER,
			"%s does not say how long the run took, which --scaling needs; record it with 'sonde record'",
			run->title);
	if (!working.count || !view->profile->totals.count)
		return error_new(ERROR_NOT_FOUND, "no sample of %s passes the filters", run->title);
	return scaling_add_run(&comparison->scaling, view, &working, run->elapsed_seconds);
}

/* Whether Sonde left before the program ended, or the first files of a rotation are not here. */
static bool is_stretch(const struct profile *profile)
{
	vec_each(process, &profile->processes) {
		const struct profile_run *run = &profile->runs.items[process->run];
		bool is_ours = text_starts_with(profile_text(profile, run->recorder), "sonde");
		if ((is_ours && run->flags & PROFILE_RUN_FINISHED &&
		     !(run->flags & PROFILE_RUN_EXITED)) ||
		    (run->rotation_id &&
		     clock_excess(run->start_time, process->start_time) > 100 * NS_PER_MS))
			return true;
	}
	return false;
}

/* A clock's lost samples still count, as time that was not sampled. Other events' are just gone. */
static struct error *note_lost_events(struct compared_run *run, const struct view *view)
{
	if (run->flaws || view_is_timed(view) || run->lost_samples <= run->samples / 100)
		return NULL;
	run->flaws = text_format("%s samples were lost; record with a larger -c",
				 figure_count(run->lost_samples).text);
	return run->flaws ? NULL : error_no_memory();
}

struct error *comparison_add_run(struct comparison *comparison, enum diff_side side,
				 const struct view *view, const char *title)
{
	bool is_of_counts = profile_is_counts(view->profile);
	if (comparison->runs.count && is_of_counts != comparison->is_of_counts)
		return error_new(
			ERROR_OTHER,
			"of %s and %s, one holds counts and the other samples; record both alike",
			comparison->runs.items[0].title, title);
	if (is_of_counts && comparison->is_of_scaling)
		return error_new(ERROR_OTHER,
				 "%s holds counts, and --scaling needs samples; use 'sonde record'",
				 title);
	comparison->is_of_counts = is_of_counts;
	if (!view->unfiltered_weight && !is_of_counts)
		return error_new(ERROR_OTHER, "%s has no samples to compare", title);
	SCOPED(quality_fini) struct quality quality = {0};
	TRY(quality_init(&quality, view));
	SCOPED(members_fini) struct members ranks = {0};
	TRY(members_init(&ranks, view, ACROSS_RANKS, NULL));
	if (comparison->runs.count) {
		TRY(is_of_counts
			    ? NULL
			    : check_like_first(comparison, view, quality.has_wall_time, title));
	} else {
		comparison->event = strdup(is_of_counts ? "wall-time" : view_event_name(view));
		comparison->unit = is_of_counts ? PROFILE_UNIT_NANOSECONDS : view->event.unit;
		comparison->has_wall_time = quality.has_wall_time;
	}
	struct compared_run run = {
		.title = title,
		.side = side,
		.samples = quality.whole.samples,
		.lost_samples = quality.lost_samples,
		.amount = view_amount(view, quality.whole.weight),
		.complete_stacks = quality.complete_stacks,
		.named = quality.named,
		.elapsed_seconds = quality.elapsed_seconds,
		.threads = quality.threads,
		.ranks = ranks.ids.count,
		.has_sample_count = quality.has_sample_count && !is_of_counts,
		.finished = quality.finished,
		.is_stretch = !is_of_counts && is_stretch(view->profile),
	};
	if (run.is_stretch && comparison->is_of_scaling)
		return error_new(
			ERROR_OTHER,
			"%s holds only a stretch of its program's run, and --scaling needs whole runs; record without -p, --duration and --keep",
			title);
	if (!comparison->event || !vec_push(&comparison->runs, run))
		return error_no_memory();
	TRY(job_why_incomplete(view->profile, &vec_last(&comparison->runs)->flaws));
	TRY(note_lost_events(vec_last(&comparison->runs), view));
	return is_of_counts ? add_counts(comparison, vec_last(&comparison->runs), view->profile)
			    : add_samples(comparison, vec_last(&comparison->runs), view);
}

struct error *comparison_finish(struct comparison *comparison)
{
	if (!comparison->is_of_scaling) {
		(comparison->is_of_counts ? diff_finish_counts : diff_finish)(&comparison->diff);
		return NULL;
	}
	TRY(scaling_finish(&comparison->scaling));
	uint32_t threads = comparison->runs.items[0].working_threads;
	if (comparison->scaling.steps.count > 1)
		return NULL;
	return error_new(
		ERROR_OTHER,
		"every run has %u working thread%s, so there is no scaling to show; 'sonde report --by thread' lists them, and plain 'sonde diff' compares such runs",
		threads, plural(threads));
}

bool comparison_is_regression(const struct comparison *comparison, const struct diff_row *row,
			      double tolerance)
{
	return comparison->is_of_counts ? diff_count_is_regression(row, tolerance)
					: diff_is_regression(&comparison->diff, row, tolerance);
}

void comparison_fini(struct comparison *comparison)
{
	diff_fini(&comparison->diff);
	scaling_fini(&comparison->scaling);
	vec_each(run, &comparison->runs)
		free(run->flaws);
	vec_fini(&comparison->runs);
	free(TAKE(comparison->event));
}

static struct size_change change_of(const struct comparison *comparison, bool of_ranks)
{
	uint32_t least[2] = {UINT32_MAX, UINT32_MAX}, most[2] = {0};
	vec_each(run, &comparison->runs) {
		uint32_t size = MAX(of_ranks ? run->working_ranks : run->working_threads, 1);
		least[run->side] = MIN(least[run->side], size);
		most[run->side] = MAX(most[run->side], size);
	}
	if (least[DIFF_BEFORE] <= most[DIFF_AFTER] && least[DIFF_AFTER] <= most[DIFF_BEFORE])
		return (struct size_change){0};
	return (struct size_change){of_ranks ? "ranks" : "working threads", most[DIFF_BEFORE],
				    most[DIFF_AFTER]};
}

struct size_change comparison_size_change(const struct comparison *comparison)
{
	struct size_change ranks = change_of(comparison, true);
	return ranks.noun ? ranks : change_of(comparison, false);
}
