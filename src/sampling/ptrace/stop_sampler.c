#include "sampling/ptrace/stop_sampler.h"

#include <sys/sysinfo.h>

#include "base/clock.h"
#include "base/log.h"
#include "os/procfs.h"
#include "sampling/live_stack.h"
#include "sampling/ptrace/tracer_thread.h"

// A seized thread that yields no sample for this long may be at rest.
static const uint64_t rest_ns = 15 * NS_PER_MS;

// A thread in a frozen cgroup takes no signal, however long we wait.
static const uint64_t longest_settling_ns = NS_PER_SECOND;

struct stop_sampler {
	struct stop_options options;
	struct stop_roster roster;
	unsigned cpu_count;
	uint64_t review_at;
	bool is_paused;
};

struct error *stop_sampler_new(const struct stop_options *options, struct stop_sampler **out)
{
	*out = malloc(sizeof(**out));
	if (!*out)
		return error_no_memory();
	**out = (struct stop_sampler){
		*options, {options->recorder, options->takes_all}, get_nprocs()};
	return NULL;
}

void stop_sampler_free(struct stop_sampler *sampler)
{
	if (sampler)
		stop_roster_fini(&sampler->roster);
	free(sampler);
}

struct stop_roster *stop_sampler_roster(struct stop_sampler *sampler)
{
	return &sampler->roster;
}

static struct error *note_refusal(struct stop_sampler *sampler, struct stop_thread *thread)
{
	return tracee_note_refusal(sampler->options.recorder, thread->tid,
				   "its deep stacks stay cut", &thread->is_refused);
}

static struct error *seize(struct stop_sampler *sampler, struct stop_thread *thread)
{
	struct recorder *recorder = sampler->options.recorder;
	thread->state = THREAD_COPIED;
	thread->is_refused = true;
	if (stop_roster_checks_for_leaks(&sampler->roster, thread->tid))
		return recorder_note(
			recorder, "leak-sanitizer", "record a build without the sanitizer",
			"process %u was not traced, since that would break its LeakSanitizer, so its deep stacks stay cut",
			thread->pid);
	if (!tracer_thread_seize(thread->pid, thread->tid))
		return note_refusal(sampler, thread);

	thread->state = THREAD_SEIZED;
	thread->is_refused = false;
	sampler->roster.traced_count++;
	// Its stays count as one stretch of time, so that short ones get their share too.
	thread->period_ns = MAX(thread->period_ns, sampler->options.pace.period_ns);
	trigger_arm(&thread->trigger,
		    thread->time_left_ns ?: 1 + hash_u64(clock_now()) % thread->period_ns);
	bool is_first = !thread->seized_at;
	thread->seized_at = thread->active_at = clock_now();
	if (!is_first || sampler->options.takes_all)
		return NULL;
	log_at(LOG_STEPS, "thread %u has deep stacks, and changes to the stop sampler",
	       thread->tid);
	return recorder_note(
		recorder, "stop-sampler", "",
		"threads with stacks deeper than the copy changed to the stop sampler; their samples before that stay cut");
}

static struct error *keep_pace(struct stop_sampler *sampler, struct stop_thread *thread)
{
	const struct pace_policy *policy = &sampler->options.pace;
	uint64_t period_ns = pace_period(&thread->pace, policy,
					 MIN(sampler->roster.traced_count, sampler->cpu_count));
	bool differs = period_ns > thread->period_ns * 9 / 8 ||
		       period_ns < thread->period_ns * 3 / 4 ||
		       (period_ns == policy->period_ns && period_ns != thread->period_ns);
	if (!differs && thread->trigger.period_ns == thread->period_ns)
		return NULL;
	thread->period_ns = period_ns;
	trigger_set_period(&thread->trigger, period_ns);
	return period_ns > 2 * policy->period_ns ? pace_note_slowed(sampler->options.recorder)
						 : NULL;
}

static struct error *take_sample(struct stop_sampler *sampler, struct stop_thread *thread)
{
	const struct stop_options *options = &sampler->options;
	uint64_t began_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
	struct stopped_thread stopped;
	struct live_stack stack;
	if (!registers_of_tracee(thread->tid, &stopped))
		return NULL;
	stopped.syscall = -1;
	TRY(live_stack_read(options->recorder, NULL, thread->pid, thread->tid, &stopped, &stack));
	stack.sample.weight = thread->period_ns;
	thread->active_at = stack.sample.time;
	pace_observe(&thread->pace, clock_read(CLOCK_THREAD_CPUTIME_ID) - began_ns);
	TRY(recorder_add(options->recorder, &stack.sample));
	TRY(keep_pace(sampler, thread));
	if (stack.is_forbidden) {
		stop_thread_begin_leaving(thread, THREAD_COPIED);
		return note_refusal(sampler, thread);
	}
	if (!options->takes_all &&
	    !depth_score_add(&thread->depth, stack.extent > options->copy_bytes))
		stop_thread_begin_leaving(thread, THREAD_COPIED);
	return NULL;
}

/* Whether to let go at this stop, so that a job stop or a restarted wait happens untraced. */
static bool ends_stay(const struct tracee_stop *stop)
{
	if (stop->kind == TRACEE_SIGNALLED)
		return stop->signal == SIGSTOP || signal_is_job_stop(stop->signal) ||
		       tracee_restart_call(stop);
	// Every thread of a traced process is interrupted by a SIGCONT.
	return stop->kind != TRACEE_TRIGGERED &&
	       (stop->kind != TRACEE_INTERRUPTED || tracee_restart_call(stop));
}

static struct error *handle_stop(struct stop_sampler *sampler, const struct tracee_stop *stop)
{
	struct error *err = sampler->options.catch_up(sampler->options.context);
	struct stop_thread *thread = id_table_get(&sampler->roster.threads, stop->tid);
	if (thread && !stop_thread_is_traced(thread))
		thread = NULL;
	if (stop->kind == TRACEE_GONE) {
		stop_roster_forget(&sampler->roster, thread);
		return err;
	}
	if (!err && thread && stop->kind == TRACEE_TRIGGERED)
		err = take_sample(sampler, thread);
	if (ends_stay(stop) && thread)
		stop_thread_begin_leaving(thread, stop->kind == TRACEE_EXECUTED &&
								  !sampler->options.takes_all
							  ? THREAD_COPIED
							  : THREAD_PARKED);
	if (thread && stop->kind == TRACEE_EXECUTED)
		thread->depth = (struct depth_score){0};

	// The SIGCONT that ends a job stop also clears a SIGSTOP of ours.
	if (thread && (thread->state == THREAD_SEIZED || (stop->kind != TRACEE_JOB_STOPPED &&
							  trigger_is_pending(&thread->trigger)))) {
		tracee_resume(stop);
		return err;
	}
	// First, or being killed now would continue a program that the user has stopped.
	if (thread && stop->kind != TRACEE_TRIGGERED)
		trigger_stand_down(&thread->trigger);
	error_keep_first(&err, tracee_release(stop, sampler->options.recorder));
	if (thread)
		stop_roster_finish_leaving(&sampler->roster, thread);
	return err;
}

static struct error *handle_stops(struct stop_sampler *sampler)
{
	// Bounded, or busy threads could keep us here; each further stop brings a SIGCHLD.
	struct error *err = NULL;
	struct tracee_stop stop;
	for (unsigned left = 2 * sampler->roster.traced_count + 64;
	     left && tracee_next(sampler->options.launch, &stop); left--)
		error_keep_first(&err, handle_stop(sampler, &stop));
	return err;
}

/* On a crowded machine a thread also goes without samples while it waits for a CPU, or for us, and
 * may have only just fallen asleep. So it must be found asleep at two reviews. */
static bool is_at_rest(struct stop_thread *thread, uint64_t now)
{
	if (now < thread->active_at + rest_ns * 2 / 3)
		return false;
	char state = procfs_thread_state(thread->pid, thread->tid);
	if (state == 'R' || state == 't')
		thread->active_at = now;
	else if (thread->asleep_at <= thread->active_at)
		thread->asleep_at = now;
	else
		return now >= thread->asleep_at + rest_ns / 3;
	return false;
}

static struct error *review(struct stop_sampler *sampler, uint64_t now)
{
	sampler->roster.has_news = false;
	sampler->review_at = now + rest_ns / 3;
	if (sampler->roster.lacks_descriptors)
		TRY(recorder_note(
			sampler->options.recorder, "few-descriptors", "raise 'ulimit -Hn'",
			"some threads were not traced, for lack of file descriptors, so their deep stacks stay cut"));
	id_table_each(struct stop_thread, thread, &sampler->roster.threads) {
		if (thread->state == THREAD_WANTED && !sampler->is_paused &&
		    !sampler->roster.wants_new_tracer)
			TRY(seize(sampler, thread));
		if (thread->state == THREAD_SEIZED &&
		    (sampler->is_paused || is_at_rest(thread, now)))
			stop_thread_begin_leaving(thread, THREAD_PARKED);
		sampler->roster.wants_new_tracer |= thread->state == THREAD_LEAVING;
	}
	return NULL;
}

struct error *stop_sampler_work(struct stop_sampler *sampler, bool has_stops)
{
	if (has_stops)
		TRY(handle_stops(sampler));
	uint64_t now = clock_now();
	return sampler->roster.has_news ||
			       (sampler->roster.traced_count && now >= sampler->review_at)
		       ? review(sampler, now)
		       : NULL;
}

uint64_t stop_sampler_patience_ns(const struct stop_sampler *sampler)
{
	if (sampler->roster.has_news)
		return 0;
	return sampler->roster.traced_count ? rest_ns / 3 : UINT64_MAX;
}

/* Whether any thread has yet to take a SIGSTOP of ours, which is discarded if it `is_too_late`. */
static bool awaits_stops(const struct stop_sampler *sampler, bool is_too_late)
{
	bool is_pending = false;
	id_table_each(struct stop_thread, thread, &sampler->roster.threads) {
		if (!stop_thread_is_traced(thread) || !trigger_is_pending(&thread->trigger))
			continue;
		is_pending = true;
		if (is_too_late)
			trigger_discard(&thread->trigger);
	}
	return is_pending;
}

struct error *stop_sampler_settle(struct stop_sampler *sampler)
{
	struct stop_roster *roster = &sampler->roster;
	id_table_each(struct stop_thread, thread, &roster->threads)
		stop_thread_begin_leaving(thread, THREAD_WANTED);

	struct error *err = NULL;
	uint64_t until = clock_now() + longest_settling_ns;
	// A SIGSTOP goes from pending to a stop in one step, so looking in this order misses none.
	for (bool is_pending = true, is_too_late = false; is_pending && !is_too_late;) {
		is_too_late = clock_now() > until;
		is_pending = awaits_stops(sampler, is_too_late);
		if (is_pending)
			clock_sleep(50 * NS_PER_US);
		error_keep_first(&err, handle_stops(sampler));
	}

	id_table_each(struct stop_thread, thread, &roster->threads)
		if (stop_thread_is_traced(thread))
			stop_roster_finish_leaving(roster, thread);
	roster->wants_new_tracer = false;
	roster->has_news = true;
	return err;
}

void stop_sampler_pause(struct stop_sampler *sampler, bool paused)
{
	sampler->is_paused = paused;
	sampler->roster.has_news = true;
}
