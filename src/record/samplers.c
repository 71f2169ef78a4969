#include "record/samplers.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/census.h"
#include "record/perf/copy_sampler.h"
#include "record/perf/safe_period.h"
#include "record/sampled_events.h"
#include "record/sampler_support.h"
#include "record/ticker.h"
#include "record/trace/stop_sampler.h"
#include "record/trace/timer_sampler.h"
#include "record/trace/wall_sampler.h"

enum {
	SMALL_COPY = 32 << 10,
	// Of a thread's time: what stops may take when we chose them, and when the user did.
	AUTO_STOP_PERCENT = 6,
	CHOSEN_STOP_PERCENT = 40,
};

static const uint64_t shortest_tick_ns = 200 * NS_PER_US;

/* Either `copy`, perhaps with `stop`, or else `timer`. `wall` goes with both. */
struct samplers {
	const struct record_options *options;
	struct recorder *recorder;
	struct launch *launch;
	struct screen *screen;
	struct sampled_events events;
	uint64_t period_ns;
	struct copy_sampler *copy;
	struct stop_sampler *stop;
	struct timer_sampler *timer;
	struct wall_sampler *wall;
	struct ticker ticker;
	bool has_stops;
};

DEFINE_AUTO(samplers_free, struct samplers)

void samplers_free(struct samplers *samplers)
{
	if (!samplers)
		return;
	wall_sampler_free(samplers->wall);
	stop_sampler_free(samplers->stop);
	copy_sampler_free(samplers->copy);
	if (samplers->timer)
		timer_sampler_fini(samplers->timer);
	free(samplers->timer);
	ticker_close(&samplers->ticker);
	free(samplers);
}

static struct error *take_copy_sample(struct samplers *samplers, const struct raw_event *event)
{
	TRY(screen_place(samplers->screen, event->pid));
	if (!samplers->stop || event->sample.event)
		return recorder_take(samplers->recorder, event);
	if (stop_sampler_covers(samplers->stop, event))
		return NULL;
	struct unwind_stack stack;
	struct profile_sample sample;
	TRY(recorder_unwind(samplers->recorder, event, &stack));
	TRY(recorder_intern(samplers->recorder, event, &stack, &sample));
	TRY(recorder_add(samplers->recorder, &sample));
	return stop_sampler_judge(samplers->stop, event, stack.end);
}

/* The kernel takes our events off a process that gains privileges, as if it had exited. */
static struct error *note_set_uid(struct samplers *samplers, uint32_t pid)
{
	struct procfs_stat stat;
	if (id_table_get(&recorder_tasks(samplers->recorder)->processes, pid) ||
	    !procfs_stat_of(pid, &stat) || stat.is_exiting)
		return NULL;
	return recorder_note(
		samplers->recorder, "set-uid", "record as root",
		"process %u became a set-uid or unreadable program, which the kernel does not let us sample",
		pid);
}

static struct error *take(void *context, const struct raw_event *event)
{
	struct samplers *samplers = context;
	if (event->kind == RAW_SAMPLE)
		return take_copy_sample(samplers, event);
	TRY(screen_take(samplers->screen, event));
	if (samplers->wall && screen_is_switch(event))
		TRY(wall_sampler_flush(samplers->wall));
	if (samplers->stop)
		TRY(stop_sampler_observe(samplers->stop, event));
	if (samplers->timer)
		timer_sampler_observe(samplers->timer, event);
	if (samplers->copy && event->kind == RAW_EXIT && event->tid == event->pid)
		TRY(note_set_uid(samplers, event->pid));
	return samplers->wall ? wall_sampler_observe(samplers->wall, event) : NULL;
}

static struct raw_sink sink_of(struct samplers *samplers)
{
	return (struct raw_sink){take, samplers};
}

static struct error *drain(void *context)
{
	struct samplers *samplers = context;
	return samplers->copy ? copy_sampler_drain(samplers->copy, sink_of(samplers)) : NULL;
}

static struct pace_policy pace_of(const struct samplers *samplers)
{
	bool is_chosen = samplers->options->sampler == SAMPLER_STOP;
	return (struct pace_policy){samplers->period_ns,
				    is_chosen ? CHOSEN_STOP_PERCENT : AUTO_STOP_PERCENT};
}

/* Tries `check` on our own children, or on each process that we attach to. */
static struct error *check_targets(const struct samplers *samplers,
				   struct error *(*check)(uint32_t pid))
{
	vec_each(pid, &samplers->options->pids)
		TRY(check(*pid));
	return samplers->launch->pid ? check(0) : NULL;
}

static struct error *open_copy(struct samplers *samplers)
{
	const struct record_options *options = samplers->options;
	TRY(sampler_support_copy());
	bool keeps_time = samplers->events.has_clock || !options->event_period;
	samplers->period_ns = keeps_time ? safe_period(options->period_ns) : options->period_ns;
	struct copy_options copy = {
		.period_ns = samplers->period_ns,
		.wants_switches = options->wall,
		.starts_at_exec = samplers->launch->pid,
		.starts_paused = options->paused,
		.events = samplers->events.list,
		.event_count = samplers->events.count,
		.event_period = options->event_period,
		.neighbours = options->job ? own_job_local_size(options->job) - 1 : 0};
	return copy_sampler_new(&copy, &samplers->copy);
}

static struct error *set_up_perf(struct samplers *samplers, int epoll_fd)
{
	uint32_t copy_bytes = copy_sampler_copy_bytes(samplers->copy);
	TRY(copy_sampler_watch(samplers->copy, epoll_fd));
	if (copy_bytes < SMALL_COPY)
		TRY(recorder_note(
			samplers->recorder, "small-rings", "raise 'ulimit -l'",
			"locked memory was short, so the rings were shrunk and held %u bytes of each stack",
			copy_bytes));
	if (samplers->launch->pid)
		TRY(copy_sampler_attach(samplers->copy, samplers->launch->pid));
	if (samplers->options->sampler == SAMPLER_COPY || !samplers->events.has_clock ||
	    samplers->events.list[0].domain == EVENT_DOMAIN_KERNEL)
		return NULL;
	struct stop_options stop = {samplers->recorder,
				    samplers->launch,
				    pace_of(samplers),
				    copy_bytes,
				    samplers->options->sampler == SAMPLER_STOP,
				    drain,
				    samplers};
	if (stop.takes_all)
		TRY(check_targets(samplers, sampler_support_stop));
	return stop_sampler_new(&stop, &samplers->stop);
}

static struct error *set_up_timer(struct samplers *samplers, const struct error *perf_refusal)
{
	TRY(error_wrap(check_targets(samplers, sampler_support_stop),
		       "no sampler is allowed here: %s. And", perf_refusal->message));
	log_at(LOG_NOTICE, "using the stop sampler, since the faster one is refused: %s",
	       perf_refusal->message);
	samplers->period_ns = MAX(samplers->options->period_ns, shortest_tick_ns);
	samplers->timer = malloc(sizeof(*samplers->timer));
	if (!samplers->timer)
		return error_no_memory();
	*samplers->timer =
		(struct timer_sampler){samplers->recorder, samplers->launch, pace_of(samplers)};
	timer_sampler_init(samplers->timer, sink_of(samplers));
	return samplers->launch->pid ? task_finder_adopt_orphans(&samplers->timer->poller.finder)
				     : NULL;
}

static struct error *describe(const struct samplers *samplers)
{
	struct profile *profile = recorder_tasks(samplers->recorder)->profile;
	enum sampler_choice choice = samplers->timer ? SAMPLER_STOP : samplers->options->sampler;
	TRY(sampled_events_describe(&samplers->events, samplers->period_ns,
				    samplers->options->event_period, profile));
	if (choice == SAMPLER_STOP)
		TRY(profile_intern_string(profile, "user", &profile->events.items[0].domain));
	TRY(profile_intern_string(profile, sampler_names[choice], &profile->runs.items[0].sampler));
	if (samplers->period_ns == samplers->options->period_ns)
		return NULL;
	return recorder_note(samplers->recorder, "rate-lowered", "",
			     "the rate was lowered to %" PRIu64 " Hz, the most that is safe here",
			     NS_PER_SECOND / samplers->period_ns);
}

struct error *samplers_new(struct screen *screen, struct launch *launch, int epoll_fd,
			   struct samplers **out)
{
	const struct record_options *options = screen->options;
	struct recorder *recorder = screen->recorder;
	AUTO(samplers_free) struct samplers *samplers = malloc(sizeof(*samplers));
	if (!samplers)
		return error_no_memory();
	*samplers = (struct samplers){options, recorder, launch, screen, .ticker.fd = -1};
	TRY(sampled_events_choose(&samplers->events, options, recorder));
	AUTO(error_free) struct error *refusal = open_copy(samplers);
	if (refusal && options->sampler == SAMPLER_COPY)
		return error_advise(TAKE(refusal), "--sampler stop works without it");
	if (refusal && samplers->events.count > samplers->events.has_clock)
		return error_wrap(TAKE(refusal), "only one clock can be sampled here");
	TRY(refusal ? set_up_timer(samplers, refusal) : set_up_perf(samplers, epoll_fd));

	uint64_t tick_ns = MAX(samplers->period_ns, shortest_tick_ns);
	if (options->wall) {
		TRY(error_wrap(check_targets(samplers, sampler_support_wall), "--wall"));
		TRY(wall_sampler_new(recorder, samplers->timer ? &samplers->timer->maps : NULL,
				     tick_ns, &samplers->wall));
	}
	if (samplers->wall || samplers->timer)
		TRY(ticker_open(&samplers->ticker, tick_ns, epoll_fd));
	TRY(describe(samplers));
	*out = TAKE(samplers);
	return NULL;
}

/* A thread that is blocked already will send no event that says so. */
static struct error *presume_blocked(struct samplers *samplers, uint32_t pid, uint32_t tid)
{
	return take(samplers,
		    &(struct raw_event){RAW_SWITCH, pid, tid, clock_now(), .is_blocked = true});
}

static struct error *follow(void *context, uint32_t pid, uint32_t tid)
{
	struct samplers *samplers = context;
	if (samplers->timer)
		return task_poller_follow(&samplers->timer->poller, pid, tid);
	AUTO(error_free) struct error *err = copy_sampler_attach(samplers->copy, tid);
	if (!err)
		return presume_blocked(samplers, pid, tid);
	// A child that is not ours to see must not cost us the rest.
	vec_each(named, &samplers->options->pids)
		if (*named == pid)
			return TAKE(err);
	return recorder_note(samplers->recorder, "not-followed", "", "%s", err->message);
}

struct error *samplers_start(struct samplers *samplers)
{
	struct census census = {recorder_tasks(samplers->recorder), sink_of(samplers), follow,
				drain};
	vec_each(pid, &samplers->options->pids)
		TRY(census_take(&census, *pid));
	uint32_t launched = samplers->launch->pid;
	if (samplers->timer && launched) {
		TRY(census_announce_thread(launched, launched, sink_of(samplers)));
		TRY(task_poller_follow(&samplers->timer->poller, launched, launched));
	}
	return samplers->options->paused ? samplers_pause(samplers, true) : NULL;
}

void samplers_take_signal(struct samplers *samplers, const struct relayed_signal *signal)
{
	if (signal->number == SIGCHLD)
		samplers->has_stops = true;
	else if (samplers->stop)
		stop_sampler_hear_bell(samplers->stop, signal->fd);
}

struct error *samplers_work(struct samplers *samplers)
{
	bool has_stops = samplers->has_stops;
	samplers->has_stops = false;
	TRY(drain(samplers));
	if (samplers->stop)
		TRY(stop_sampler_work(samplers->stop, has_stops));
	if (samplers->timer && has_stops)
		TRY(timer_sampler_take_stops(samplers->timer));
	if (!ticker_is_due(&samplers->ticker))
		return NULL;
	if (samplers->timer)
		TRY(timer_sampler_tick(samplers->timer));
	return samplers->wall ? wall_sampler_tick(samplers->wall) : NULL;
}

uint64_t samplers_patience_ns(const struct samplers *samplers)
{
	return samplers->stop ? stop_sampler_patience_ns(samplers->stop) : UINT64_MAX;
}

struct error *samplers_catch_up(struct samplers *samplers)
{
	TRY(drain(samplers));
	if (samplers->timer)
		TRY(timer_sampler_survey(samplers->timer));
	return samplers->wall ? wall_sampler_flush(samplers->wall) : NULL;
}

struct error *samplers_pause(struct samplers *samplers, bool paused)
{
	if (samplers->copy)
		copy_sampler_pause(samplers->copy, paused);
	TRY(samplers_catch_up(samplers));
	if (samplers->stop)
		stop_sampler_pause(samplers->stop, paused);
	if (samplers->timer)
		samplers->timer->is_paused = paused;
	if (!samplers->wall)
		return NULL;
	TRY(wall_sampler_pause(samplers->wall, paused));
	if (!paused)
		id_table_each(struct task_thread, thread,
			      &recorder_tasks(samplers->recorder)->threads)
			TRY(presume_blocked(samplers, thread->process->pid, thread->tid));
	return NULL;
}

bool samplers_want_new_tracer(const struct samplers *samplers)
{
	return samplers->stop && stop_sampler_wants_new_tracer(samplers->stop);
}

struct error *samplers_settle(struct samplers *samplers)
{
	if (samplers->timer)
		return timer_sampler_settle(samplers->timer);
	return samplers->stop ? stop_sampler_settle(samplers->stop) : NULL;
}

struct error *samplers_finish(struct samplers *samplers)
{
	TRY(samplers_pause(samplers, true));
	if (samplers->timer)
		return timer_sampler_add_notes(samplers->timer);
	return copy_sampler_finish(samplers->copy, sink_of(samplers));
}

uint64_t samplers_counted_ns(const struct samplers *samplers)
{
	if (samplers->timer)
		return samplers->timer->poller.counted_ns - samplers->timer->paused_ns;
	return copy_sampler_counted_ns(samplers->copy);
}

bool samplers_are_polling(const struct samplers *samplers)
{
	return samplers->timer;
}
