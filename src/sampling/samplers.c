#include "sampling/samplers.h"

#include "base/clock.h"
#include "recorder/proc_scan.h"
#include "sampling/sampler_set.h"

struct samplers {
	struct screen *screen;
	struct sampler_set set;
	struct stop_roster *roster; // of set.stop, if there is one
	bool has_stops;
};

DEFINE_AUTO(samplers_free, struct samplers)

void samplers_free(struct samplers *samplers)
{
	if (samplers)
		sampler_set_fini(&samplers->set);
	free(samplers);
}

static struct error *take_copy_sample(struct samplers *samplers, const struct raw_event *event)
{
	TRY(screen_place(samplers->screen, event->pid));
	if (!samplers->set.stop || event->sample.event)
		return recorder_take(samplers->set.recorder, event);
	if (stop_roster_covers(samplers->roster, event))
		return NULL;
	struct unwind_stack stack;
	struct profile_sample sample;
	TRY(recorder_unwind(samplers->set.recorder, event, &stack));
	TRY(recorder_intern(samplers->set.recorder, event, &stack, &sample));
	TRY(recorder_add(samplers->set.recorder, &sample));
	return stop_roster_judge(samplers->roster, event, stack.end);
}

/* The kernel takes our events off a process that gains privileges, as if it had exited. */
static struct error *note_set_uid(struct samplers *samplers, uint32_t pid)
{
	struct procfs_stat stat;
	if (id_table_get(&recorder_tasks(samplers->set.recorder)->processes, pid) ||
	    !procfs_stat_of(pid, &stat) || stat.is_exiting)
		return NULL;
	return recorder_note(
		samplers->set.recorder, "set-uid", "record as root",
		"process %u became a set-uid or unreadable program, which the kernel does not let us sample",
		pid);
}

static struct error *take(void *context, const struct raw_event *event)
{
	struct samplers *samplers = context;
	if (event->kind == RAW_SAMPLE)
		return take_copy_sample(samplers, event);
	TRY(screen_take(samplers->screen, event));
	if (samplers->set.wall && screen_is_switch(event))
		TRY(wall_sampler_flush(samplers->set.wall));
	if (samplers->set.stop)
		TRY(stop_roster_observe(samplers->roster, event));
	if (samplers->set.timer)
		timer_sampler_observe(samplers->set.timer, event);
	if (samplers->set.copy && event->kind == RAW_EXIT && event->tid == event->pid)
		TRY(note_set_uid(samplers, event->pid));
	return samplers->set.wall ? wall_sampler_observe(samplers->set.wall, event) : NULL;
}

static struct error *drain(void *context)
{
	struct samplers *samplers = context;
	return samplers->set.copy ? copy_sampler_drain(samplers->set.copy, samplers->set.sink)
				  : NULL;
}

struct error *samplers_new(struct screen *screen, struct launch *launch, int epoll_fd,
			   struct samplers **out)
{
	AUTO(samplers_free) struct samplers *samplers = malloc(sizeof(*samplers));
	if (!samplers)
		return error_no_memory();
	*samplers = (struct samplers){
		screen, {screen->options, screen->recorder, launch, {take, samplers}, drain}};
	TRY(sampler_set_open(&samplers->set, epoll_fd));
	samplers->roster = samplers->set.stop ? stop_sampler_roster(samplers->set.stop) : NULL;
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
	if (samplers->set.timer)
		return task_poller_follow(&samplers->set.timer->poller, pid, tid);
	AUTO(error_free) struct error *err = copy_sampler_attach(samplers->set.copy, tid);
	if (!err)
		return presume_blocked(samplers, pid, tid);
	// A child that is not ours to see must not cost us the rest.
	vec_each(named, &samplers->set.options->pids)
		if (*named == pid)
			return TAKE(err);
	return recorder_note(samplers->set.recorder, "not-followed", "", "%s", err->message);
}

struct error *samplers_start(struct samplers *samplers)
{
	struct proc_scan scan = {recorder_tasks(samplers->set.recorder), samplers->set.sink, follow,
				 drain};
	vec_each(pid, &samplers->set.options->pids)
		TRY(proc_scan_process_tree(&scan, *pid));
	uint32_t launched = samplers->set.launch->pid;
	if (samplers->set.timer && launched) {
		TRY(proc_scan_announce_thread(launched, launched, samplers->set.sink));
		TRY(task_poller_follow(&samplers->set.timer->poller, launched, launched));
	}
	return samplers->set.options->paused ? samplers_pause(samplers, true) : NULL;
}

void samplers_take_signal(struct samplers *samplers, const struct relayed_signal *signal)
{
	if (signal->number == SIGCHLD)
		samplers->has_stops = true;
	else if (samplers->set.stop)
		stop_roster_hear_bell(samplers->roster, signal->fd);
}

struct error *samplers_work(struct samplers *samplers)
{
	bool has_stops = samplers->has_stops;
	samplers->has_stops = false;
	TRY(drain(samplers));
	if (samplers->set.stop)
		TRY(stop_sampler_work(samplers->set.stop, has_stops));
	if (samplers->set.timer && has_stops)
		TRY(timer_sampler_take_stops(samplers->set.timer));
	if (samplers->set.timer)
		TRY(timer_sampler_glance(samplers->set.timer));
	if (!ticker_is_due(&samplers->set.ticker))
		return NULL;
	if (samplers->set.timer)
		TRY(timer_sampler_tick(samplers->set.timer));
	return samplers->set.wall ? wall_sampler_tick(samplers->set.wall) : NULL;
}

uint64_t samplers_patience_ns(const struct samplers *samplers)
{
	return samplers->set.stop ? stop_sampler_patience_ns(samplers->set.stop) : UINT64_MAX;
}

struct error *samplers_catch_up(struct samplers *samplers)
{
	TRY(drain(samplers));
	if (samplers->set.timer)
		TRY(timer_sampler_survey(samplers->set.timer));
	return samplers->set.wall ? wall_sampler_flush(samplers->set.wall) : NULL;
}

struct error *samplers_pause(struct samplers *samplers, bool paused)
{
	if (samplers->set.copy)
		copy_sampler_pause(samplers->set.copy, paused);
	TRY(samplers_catch_up(samplers));
	if (samplers->set.stop)
		stop_sampler_pause(samplers->set.stop, paused);
	if (samplers->set.timer)
		samplers->set.timer->is_paused = paused;
	if (!samplers->set.wall)
		return NULL;
	TRY(wall_sampler_pause(samplers->set.wall, paused));
	if (!paused)
		id_table_each(struct task_thread, thread,
			      &recorder_tasks(samplers->set.recorder)->threads)
			TRY(presume_blocked(samplers, thread->process->pid, thread->tid));
	return NULL;
}

bool samplers_want_new_tracer(const struct samplers *samplers)
{
	return samplers->roster && samplers->roster->wants_new_tracer;
}

struct error *samplers_settle(struct samplers *samplers)
{
	if (samplers->set.timer)
		return timer_sampler_settle(samplers->set.timer);
	return samplers->set.stop ? stop_sampler_settle(samplers->set.stop) : NULL;
}

struct error *samplers_finish(struct samplers *samplers)
{
	TRY(samplers_pause(samplers, true));
	if (samplers->set.timer)
		return timer_sampler_add_notes(samplers->set.timer);
	return copy_sampler_finish(samplers->set.copy, samplers->set.sink);
}

uint64_t samplers_counted_ns(const struct samplers *samplers)
{
	if (samplers->set.timer)
		return samplers->set.timer->poller.counted_ns - samplers->set.timer->paused_ns;
	return copy_sampler_counted_ns(samplers->set.copy);
}

bool samplers_are_polling(const struct samplers *samplers)
{
	return samplers->set.timer;
}
