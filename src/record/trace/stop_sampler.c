#include "record/trace/stop_sampler.h"

#include <errno.h>
#include <sys/sysinfo.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/procfs.h"
#include "record/trace/depth_score.h"
#include "record/trace/leak_checkers.h"
#include "record/trace/live_stack.h"
#include "record/trace/tracer_thread.h"
#include "record/trace/trigger.h"

// A seized thread that yields no sample for this long may be at rest.
static const uint64_t rest_ns = 15 * NS_PER_MS;

enum thread_state {
	THREAD_COPIED,	// left to the copy sampler
	THREAD_PARKED,	// untraced until its bell rings
	THREAD_WANTED,	// to be seized at once
	THREAD_SEIZED,	// its trigger is armed
	THREAD_LEAVING, // still traced, with a silent trigger
};

struct stop_thread {
	uint32_t pid, tid;
	enum thread_state state, state_when_free;
	bool is_refused, has_trigger;
	struct trigger trigger;
	struct depth_score depth;
	struct pace pace;
	uint64_t period_ns;    // in force, and so the next sample's weight
	uint64_t time_left_ns; // of that period, when it was last let go
	uint64_t seized_at, freed_at, active_at;
};

struct stop_sampler {
	struct stop_options options;
	struct id_table threads;
	struct id_map deep_processes; // by row: those in which a thread has had deep stacks
	struct leak_checkers leak_checkers;
	unsigned traced_count, cpu_count;
	uint64_t review_at;
	bool is_paused, has_news, lacks_descriptors, wants_new_tracer;
};

struct error *stop_sampler_new(const struct stop_options *options, struct stop_sampler **out)
{
	*out = calloc(1, sizeof(**out));
	if (!*out)
		return error_no_memory();
	(*out)->options = *options;
	(*out)->cpu_count = get_nprocs();
	return NULL;
}

static bool is_traced(const struct stop_thread *thread)
{
	return thread->state == THREAD_SEIZED || thread->state == THREAD_LEAVING;
}

static void forget(struct stop_sampler *sampler, struct stop_thread *thread)
{
	if (!thread)
		return;
	sampler->traced_count -= is_traced(thread);
	if (thread->has_trigger)
		trigger_close(&thread->trigger);
	id_table_remove(&sampler->threads, thread->tid);
	free(thread);
}

void stop_sampler_free(struct stop_sampler *sampler)
{
	if (!sampler)
		return;
	id_table_each(struct stop_thread, thread, &sampler->threads)
		forget(sampler, thread);
	id_table_fini(&sampler->threads);
	id_map_fini(&sampler->deep_processes);
	id_map_fini(&sampler->leak_checkers.by_module_row);
	free(sampler);
}

/* For a thread that is not traced. */
static void enter(struct stop_sampler *sampler, struct stop_thread *thread, enum thread_state state)
{
	if (state != THREAD_COPIED && !thread->has_trigger) {
		thread->has_trigger = trigger_open(&thread->trigger, thread->pid, thread->tid);
		if (!thread->has_trigger && errno == EMFILE)
			sampler->lacks_descriptors = sampler->has_news = true;
	}
	thread->state = thread->has_trigger ? state : THREAD_COPIED;
	if (thread->state == THREAD_PARKED)
		trigger_set_bell(&thread->trigger);
	else if (thread->has_trigger)
		trigger_silence(&thread->trigger);
	sampler->has_news |= thread->state == THREAD_WANTED;
}

static void begin_leaving(struct stop_thread *thread, enum thread_state state_when_free)
{
	if (thread->state != THREAD_SEIZED)
		return;
	trigger_silence(&thread->trigger);
	thread->time_left_ns = trigger_time_left(&thread->trigger);
	thread->freed_at = clock_now();
	thread->state = THREAD_LEAVING;
	thread->state_when_free = state_when_free;
}

static void finish_leaving(struct stop_sampler *sampler, struct stop_thread *thread)
{
	sampler->traced_count--;
	trigger_stand_down(&thread->trigger);
	enter(sampler, thread, thread->state_when_free);
}

static struct stop_thread *thread_of(struct stop_sampler *sampler, const struct raw_event *event)
{
	struct stop_thread *thread = id_table_get(&sampler->threads, event->tid);
	if (!thread && (thread = id_table_add(&sampler->threads, event->tid, sizeof(*thread))))
		*thread = (struct stop_thread){.pid = event->pid, .tid = event->tid};
	return thread;
}

static bool checks_for_leaks(struct stop_sampler *sampler, uint32_t tid)
{
	const struct task_thread *task = tasks_find(recorder_tasks(sampler->options.recorder), tid);
	return task && leak_checkers_in(&sampler->leak_checkers, &task->process->space);
}

/* The threads of a process tend to be alike, so the others need not prove their depth again. */
static bool is_in_deep_process(struct stop_sampler *sampler, uint32_t tid)
{
	const struct task_thread *task = tasks_find(recorder_tasks(sampler->options.recorder), tid);
	return task && id_map_get(&sampler->deep_processes, task->process->row) != NO_INDEX;
}

/* The thread that called exec now has the process's id, and the others are gone. */
static void observe_exec(struct stop_sampler *sampler, uint32_t pid)
{
	id_table_each(struct stop_thread, thread, &sampler->threads) {
		if (thread->pid == pid && thread->tid != pid)
			forget(sampler, thread);
		else if (thread->pid == pid)
			thread->is_refused = false;
	}
}

/* LeakSanitizer's library can come after we have seized the loader. */
static void observe_map(struct stop_sampler *sampler, uint32_t tid)
{
	struct stop_thread *thread = id_table_get(&sampler->threads, tid);
	if (thread && thread->state == THREAD_SEIZED && checks_for_leaks(sampler, tid)) {
		begin_leaving(thread, THREAD_WANTED);
		sampler->wants_new_tracer = true;
	}
}

struct error *stop_sampler_observe(struct stop_sampler *sampler, const struct raw_event *event)
{
	if (event->kind == RAW_EXIT)
		forget(sampler, id_table_get(&sampler->threads, event->tid));
	if (event->kind == RAW_EXEC)
		observe_exec(sampler, event->pid);
	if (event->kind == RAW_MAP)
		observe_map(sampler, event->tid);
	if ((event->kind != RAW_FORK && event->kind != RAW_EXEC) ||
	    !(sampler->options.takes_all || is_in_deep_process(sampler, event->tid)))
		return NULL;
	struct stop_thread *thread = thread_of(sampler, event);
	if (thread)
		depth_score_presume_deep(&thread->depth);
	// A new process is left alone until it does some work: most only exec, or ask to be
	// debugged.
	if (thread && thread->state == THREAD_COPIED)
		enter(sampler, thread, event->tid == event->pid ? THREAD_PARKED : THREAD_WANTED);
	return thread ? NULL : error_no_memory();
}

bool stop_sampler_covers(const struct stop_sampler *sampler, const struct raw_event *event)
{
	const struct stop_thread *thread = id_table_get(&sampler->threads, event->tid);
	return thread && event->time >= thread->seized_at &&
	       (thread->state == THREAD_SEIZED || event->time < thread->freed_at);
}

struct error *stop_sampler_judge(struct stop_sampler *sampler, const struct raw_event *event,
				 enum stack_end end)
{
	bool is_too_long = end == STACK_CUT_COPY_ENDED;
	if (!is_too_long && !id_table_get(&sampler->threads, event->tid))
		return NULL;
	struct stop_thread *thread = thread_of(sampler, event);
	if (!thread)
		return error_no_memory();
	if (is_too_long && is_in_deep_process(sampler, event->tid))
		depth_score_presume_deep(&thread->depth);
	if (!depth_score_add(&thread->depth, is_too_long) || thread->state != THREAD_COPIED ||
	    thread->is_refused)
		return NULL;
	enter(sampler, thread, THREAD_WANTED);
	const struct task_thread *task =
		tasks_find(recorder_tasks(sampler->options.recorder), event->tid);
	return id_map_set(&sampler->deep_processes, task->process->row, true) ? NULL
									      : error_no_memory();
}

void stop_sampler_hear_bell(struct stop_sampler *sampler, int fd)
{
	id_table_each(struct stop_thread, thread, &sampler->threads)
		if (thread->state == THREAD_PARKED && thread->trigger.fd == fd)
			enter(sampler, thread, THREAD_WANTED);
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
	if (checks_for_leaks(sampler, thread->tid))
		return recorder_note(
			recorder, "leak-sanitizer", "record a build without the sanitizer",
			"process %u was not traced, since that would break its LeakSanitizer, so its deep stacks stay cut",
			thread->pid);
	if (!tracer_thread_seize(thread->pid, thread->tid))
		return note_refusal(sampler, thread);

	thread->state = THREAD_SEIZED;
	thread->is_refused = false;
	sampler->traced_count++;
	// Its stays count as one stretch of time, so that short ones get their share too.
	thread->period_ns = MAX(thread->period_ns, sampler->options.pace.period_ns);
	trigger_arm(&thread->trigger, thread->time_left_ns ?: 1 + pace_jitter(thread->period_ns));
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
	uint64_t period_ns =
		pace_period(&thread->pace, policy, MIN(sampler->traced_count, sampler->cpu_count));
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
		begin_leaving(thread, THREAD_COPIED);
		return note_refusal(sampler, thread);
	}
	if (!options->takes_all &&
	    !depth_score_add(&thread->depth, stack.extent > options->copy_bytes))
		begin_leaving(thread, THREAD_COPIED);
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
	struct stop_thread *thread = id_table_get(&sampler->threads, stop->tid);
	if (thread && !is_traced(thread))
		thread = NULL;
	if (stop->kind == TRACEE_GONE) {
		forget(sampler, thread);
		return err;
	}
	if (!err && thread && stop->kind == TRACEE_TRIGGERED)
		err = take_sample(sampler, thread);
	if (ends_stay(stop) && thread)
		begin_leaving(thread, stop->kind == TRACEE_EXECUTED && !sampler->options.takes_all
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
		finish_leaving(sampler, thread);
	return err;
}

static struct error *handle_stops(struct stop_sampler *sampler)
{
	// Bounded, or busy threads could keep us here; each further stop brings a SIGCHLD.
	struct error *err = NULL;
	struct tracee_stop stop;
	for (unsigned left = 2 * sampler->traced_count + 64;
	     left && tracee_next(sampler->options.launch, &stop); left--)
		error_keep_first(&err, handle_stop(sampler, &stop));
	return err;
}

/* On a crowded machine a thread also goes without samples while it waits for a CPU, or for us. */
static bool is_at_rest(struct stop_thread *thread, uint64_t now)
{
	if (now < thread->active_at + rest_ns)
		return false;
	thread->active_at = now;
	char state = procfs_thread_state(thread->pid, thread->tid);
	return state != 'R' && state != 't';
}

static struct error *review(struct stop_sampler *sampler, uint64_t now)
{
	sampler->has_news = false;
	sampler->review_at = now + rest_ns / 3;
	if (sampler->lacks_descriptors)
		TRY(recorder_note(
			sampler->options.recorder, "few-descriptors", "raise 'ulimit -Hn'",
			"some threads were not traced, for lack of file descriptors, so their deep stacks stay cut"));
	id_table_each(struct stop_thread, thread, &sampler->threads) {
		if (thread->state == THREAD_WANTED && !sampler->is_paused &&
		    !sampler->wants_new_tracer)
			TRY(seize(sampler, thread));
		if (thread->state == THREAD_SEIZED &&
		    (sampler->is_paused || is_at_rest(thread, now)))
			begin_leaving(thread, THREAD_PARKED);
		sampler->wants_new_tracer |= thread->state == THREAD_LEAVING;
	}
	return NULL;
}

struct error *stop_sampler_work(struct stop_sampler *sampler, bool has_stops)
{
	if (has_stops)
		TRY(handle_stops(sampler));
	uint64_t now = clock_now();
	return sampler->has_news || (sampler->traced_count && now >= sampler->review_at)
		       ? review(sampler, now)
		       : NULL;
}

uint64_t stop_sampler_patience_ns(const struct stop_sampler *sampler)
{
	if (sampler->has_news)
		return 0;
	return sampler->traced_count ? rest_ns / 3 : UINT64_MAX;
}

bool stop_sampler_wants_new_tracer(const struct stop_sampler *sampler)
{
	return sampler->wants_new_tracer;
}

struct error *stop_sampler_settle(struct stop_sampler *sampler)
{
	id_table_each(struct stop_thread, thread, &sampler->threads)
		begin_leaving(thread, THREAD_WANTED);
	struct error *err = NULL;
	// A SIGSTOP goes from pending to a stop in one step, so looking in this order misses none.
	for (bool is_pending = true; is_pending;) {
		is_pending = false;
		id_table_each(struct stop_thread, thread, &sampler->threads)
			is_pending |= is_traced(thread) && trigger_is_pending(&thread->trigger);
		error_keep_first(&err, handle_stops(sampler));
		if (is_pending)
			clock_sleep(50 * NS_PER_US);
	}
	id_table_each(struct stop_thread, thread, &sampler->threads)
		if (is_traced(thread))
			finish_leaving(sampler, thread);
	sampler->wants_new_tracer = false;
	sampler->has_news = true;
	return err;
}

void stop_sampler_pause(struct stop_sampler *sampler, bool paused)
{
	sampler->is_paused = paused;
	sampler->has_news = true;
}
