#include "analysis/quality/quality.h"

#include "analysis/memory/resident.h"
#include "analysis/quality/runtime_advice.h"
#include "analysis/quality/stack_notes.h"
#include "analysis/view_totals.h"
#include "base/containers/huge_pages.h"

static const double least_share = 0.01; // of a note that is no trifle

static int compare_texts(const void *left, const void *right)
{
	const struct quality_note *a = left, *b = right;
	return strcmp(a->text, b->text) ?: strcmp(a->reason, b->reason);
}

/* A note on the whole recording has no share, and comes between the large ones and the trifles. */
static int compare_shares(const void *left, const void *right)
{
	const struct quality_note *a = left, *b = right;
	double a_share = isnan(a->share) ? least_share : a->share;
	double b_share = isnan(b->share) ? least_share : b->share;
	return COMPARE(b_share, a_share) ?: compare_texts(a, b);
}

/* Ranks, and the JIT code of several processes, tend to say the same. */
static void join_notes(struct quality *quality)
{
	vec_sort(&quality->notes, compare_texts);
	uint32_t kept = 0;
	vec_each(note, &quality->notes) {
		if (kept && compare_texts(note, &quality->notes.items[kept - 1]) == 0)
			quality->notes.items[kept - 1].share += note->share;
		else
			quality->notes.items[kept++] = *note;
	}
	quality->notes.count = kept;
	vec_each(note, &quality->notes)
		note->is_trifle = note->share < least_share;
	vec_sort(&quality->notes, compare_shares);
}

static struct error *copy_stored_notes(struct quality *quality, const struct profile *profile)
{
	vec_each(note, &profile->notes) {
		double share = (double)note->share_ppm / 1e6 / profile->runs.count;
		TRY(quality_add_note(quality, (struct quality_note){
						      .reason = profile_text(profile, note->reason),
						      .module = NULL,
						      .text = profile_text(profile, note->text),
						      .advice = profile_text(profile, note->advice),
						      .share = note->share_ppm ? share : NAN}));
	}
	return NULL;
}

static double seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NS_PER_SECOND;
}

static void sum_runs(struct quality *quality, const struct profile *profile)
{
	bool has_cpu_time = profile->runs.count, has_split = true;
	quality->has_sample_count = true;
	quality->finished = profile_is_finished(profile);
	vec_each(run, &profile->runs) {
		quality->lost_samples += run->lost_samples;
		quality->throttled_samples += run->throttled_samples;
		quality->has_wall_time |= !!(run->flags & PROFILE_RUN_WALL);
		has_cpu_time &= !!(run->flags & PROFILE_RUN_CPU_TIME);
		has_split &= !(run->flags & PROFILE_RUN_OWN_SPLIT);
		quality->has_sample_count &= !(run->flags & PROFILE_RUN_WEIGHTS_ONLY);
		quality->user_seconds += seconds(run->user_ns);
		quality->system_seconds += seconds(run->system_ns);
		quality->cpu_seconds += seconds(run->user_ns + run->system_ns);
		quality->unsampled_system_seconds += seconds(run->unsampled_system_ns);
		quality->elapsed_seconds = MAX(quality->elapsed_seconds, seconds(run->duration_ns));
	}
	if (!has_cpu_time)
		quality->cpu_seconds = quality->unsampled_system_seconds = NAN;
	if (!has_cpu_time || !has_split)
		quality->user_seconds = quality->system_seconds = NAN;
	if (quality->elapsed_seconds == 0)
		quality->elapsed_seconds = NAN;
}

static struct error *count_samples(struct quality *quality, const struct view *view)
{
	const struct profile *profile = view->profile;
	AUTO(free) bool *threads = view_sampled_threads(view);
	AUTO(free) bool *processes = huge_pages_calloc(profile->processes.count, sizeof(bool));
	if (!threads || !processes)
		return error_no_memory();
	vec_each(total, &profile->totals) {
		cost_add(&quality->whole, cost_of(total));
		quality->in_state[total->activity.state] += total->weight;
	}
	for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
		uint32_t process = profile->threads.items[thread].process;
		quality->threads += threads[thread];
		quality->processes += threads[thread] && !processes[process];
		processes[process] |= threads[thread];
	}
	return NULL;
}

static struct error *note_time_without_stack(struct quality *quality, const struct view *view)
{
	const uint64_t *in = quality->in_state;
	uint64_t with_stack = in[PROFILE_STATE_RUNNING] + in[PROFILE_STATE_SYSTEM];
	uint64_t running = with_stack + in[PROFILE_STATE_KERNEL] + in[PROFILE_STATE_NOT_SAMPLED];
	quality->with_stack = running ? share_of(with_stack, running) : NAN;
	quality->sampled_seconds = view_is_timed(view) ? seconds(with_stack) : NAN;
	quality->not_sampled_seconds =
		view_is_timed(view) ? seconds(in[PROFILE_STATE_NOT_SAMPLED]) : NAN;
	struct quality_note kernel = {
		.reason = "kernel-caller-unknown",
		.text = "is in the kernel for no known caller: interrupts, switches, the start and end of processes, and rare calls",
		.share = share_of(in[PROFILE_STATE_KERNEL], running),
	};
	struct quality_note missed = {
		.reason = "time-missed",
		.text = "was not sampled: the ends of short tasks, and samples that were lost or late",
		.share = share_of(in[PROFILE_STATE_NOT_SAMPLED], running),
	};
	if (resident_event_meaning(view))
		missed = (struct quality_note){
			.reason = "memory-unexplained",
			.text = "has no stack: libraries and other files that had no sample, pages that the kernel touched first, as in read(), and those from before a fork or the recording",
			.share = missed.share};
	for (uint32_t i = 0; quality->marks && i < view->profile->totals.count; i++) {
		enum profile_state state = view->profile->totals.items[i].activity.state;
		if (state == PROFILE_STATE_KERNEL || state == PROFILE_STATE_NOT_SAMPLED)
			quality->marks[i].notes[0] =
				state == PROFILE_STATE_KERNEL ? kernel.text : missed.text;
	}
	// Their rows show them anyway, and every run has a little of both.
	uint64_t least = MAX(running / 20, 5 * view->event.period);
	if (in[PROFILE_STATE_KERNEL] > least)
		TRY(quality_add_note(quality, kernel));
	return in[PROFILE_STATE_NOT_SAMPLED] > least ? quality_add_note(quality, missed) : NULL;
}

static struct error *note_parked_tasks(struct quality *quality, const struct profile *profile)
{
	const char *tasks = runtime_parked_tasks(profile);
	if (!tasks)
		return NULL;
	const char *text = arena_format(
		&quality->texts,
		"%s that wait are on no thread, so their waiting time cannot be seen", tasks);
	return quality_add_note(
		quality,
		(struct quality_note){.reason = "parked-tasks", .text = text, .share = NAN});
}

static struct error *judge_view(struct quality *quality, const struct view *view)
{
	TRY(count_samples(quality, view));
	TRY(copy_stored_notes(quality, view->profile));
	TRY(stack_notes_add(quality, view->profile, false));
	if (quality->whole.blocked)
		TRY(stack_notes_add(quality, view->profile, true));
	sum_runs(quality, view->profile);
	quality->has_wall_time |= quality->whole.blocked > 0;
	quality->has_wall_time &= !resident_event_meaning(view);
	TRY(note_time_without_stack(quality, view));
	if (quality->has_wall_time)
		TRY(note_parked_tasks(quality, view->profile));
	if (resident_event_meaning(view))
		TRY(quality_add_note(quality,
				     (struct quality_note){.reason = "first-touch",
							   .text = resident_event_meaning(view),
							   .share = NAN}));
	if (view->other_events)
		TRY(quality_add_note(quality,
				     (struct quality_note){.reason = "other-events",
							   .text = profile_text(view->profile,
										view->other_events),
							   .advice = "choose one with --event",
							   .share = NAN}));
	join_notes(quality);
	return NULL;
}

struct error *quality_init(struct quality *quality, const struct view *view)
{
	*quality = (struct quality){0};
	return judge_view(quality, view);
}

struct error *quality_init_with_marks(struct quality *quality, const struct view *view)
{
	*quality = (struct quality){
		.marks = huge_pages_calloc(view->profile->totals.count, sizeof(*quality->marks))};
	return quality->marks ? judge_view(quality, view) : error_no_memory();
}

void quality_fini(struct quality *quality)
{
	free(TAKE(quality->marks));
	vec_fini(&quality->notes);
	arena_fini(&quality->texts);
}
