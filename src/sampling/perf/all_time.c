#include "sampling/perf/all_time.h"

#include <sys/sysinfo.h>

#include "base/clock.h"
#include "sampling/perf/kernel/kernel_callers.h"
#include "sampling/perf/short_tasks.h"

enum {
	// Each kind of event takes a descriptor for each CPU and each thread that is attached.
	MOST_THREADS_TIMES_CPUS = 2048,
	CROWD = 16,		      // threads that want each CPU
	SHORTEST_FAST_AT_ONE_IN = 16, // of the usual period
};

/* Time in the kernel writes no record that would wake us, so we look for it. The intervals grow
 * while the program is idle. */
static const uint64_t shortest_look_ns = 8 * NS_PER_MS, usual_look_ns = 32 * NS_PER_MS,
		      longest_look_ns = 128 * NS_PER_MS;

// Probes need to know what a switch costs long before the first flush.
static const uint64_t check_interval_ns = 100 * NS_PER_MS;

static const uint64_t shortest_fast_period_ns = 50 * NS_PER_US;

// How long a ring must last under the fast clock.
static const uint64_t ring_endurance_ns = 6 * NS_PER_MS;

struct all_time {
	const struct sampler_host *host;
	struct perf_stream *stream;
	bool seeks_callers, has_fast_clock;
	struct cpu_time time;
	struct short_tasks short_tasks;
	struct kernel_callers callers;
	uint64_t looked_at, look_ns, checked_at;
};

static bool is_kernel_hidden(const struct sampler_host *host)
{
	return host->events->wants_all_time && host->events->list[0].domain == EVENT_DOMAIN_USER;
}

void all_time_plan(const struct sampler_host *host, struct perf_options *options)
{
	uint64_t threads = 0;
	struct procfs_stat stat;
	vec_each(pid, &host->options->pids)
		threads += procfs_stat_of(*pid, &stat) ? stat.thread_count : 0;
	bool has_room = threads * get_nprocs() <= MOST_THREADS_TIMES_CPUS &&
			threads * get_nprocs() * 16 <= (uint64_t)sysconf(_SC_OPEN_MAX);
	// A CPU's own clock misses no thread's time, however short its life.
	options->wants_switches =
		(host->options->wall || host->events->wants_all_time) && !options->is_on_cpus;
	options->wants_faults = options->wants_switches && has_room && is_kernel_hidden(host) &&
				options->sampler != SAMPLER_STOP;
}

static struct error *send(void *context, const struct raw_event *event)
{
	struct all_time *all = context;
	const struct sampler_host *host = all->host;
	// The stop sampler accounts for the CPU time of the threads that it takes.
	if (!profile_state_is_wait(event->sample.state) &&
	    (!host->events->wants_all_time || host->is_taken(host->sink.context, event->tid)))
		return NULL;
	if (!recorder_has_thread(host->recorder, event->tid))
		return NULL;
	if (all->seeks_callers)
		TRY(kernel_callers_count(&all->callers, event));
	return host->sink.take(host->sink.context, event);
}

struct error *all_time_new(const struct sampler_host *host, const struct perf_options *options,
			   struct perf_stream *stream, struct all_time **out)
{
	if (!options->wants_switches)
		return NULL;
	struct all_time *all = *out = malloc(sizeof(*all));
	if (!all)
		return error_no_memory();
	const struct ring_plan *rings = &perf_stream_rings(stream)->plan;
	uint64_t shortest_ns =
		MAX(MAX(shortest_fast_period_ns, host->period_ns / SHORTEST_FAST_AT_ONE_IN),
		    ring_endurance_ns * rings->copy_bytes / rings->sample_ring_bytes);
	*all = (struct all_time){
		.host = host,
		.stream = stream,
		.seeks_callers = is_kernel_hidden(host) && options->sampler != SAMPLER_STOP,
		.has_fast_clock = host->events->wants_all_time &&
				  options->sampler != SAMPLER_STOP &&
				  4 * shortest_ns <= host->period_ns,
		.time = {.sink = {send, all},
			 .period_ns = host->period_ns,
			 .missed_state = is_kernel_hidden(host) ? PROFILE_STATE_KERNEL
								: PROFILE_STATE_NOT_SAMPLED,
			 .is_paused = options->starts_paused},
		.short_tasks = {.events = perf_stream_events(stream),
				.time = &all->time,
				.shortest_period_ns = shortest_ns},
		.callers = {.recorder = host->recorder, .stream = stream, .time = &all->time},
		.look_ns = shortest_look_ns,
	};
	return NULL;
}

void all_time_free(struct all_time *all)
{
	if (!all)
		return;
	short_tasks_stop(&all->short_tasks);
	cpu_time_fini(&all->time);
	kernel_callers_fini(&all->callers);
	free(all);
}

struct error *all_time_take(struct all_time *all, struct queued_event *queued)
{
	struct raw_event *event = &queued->event;
	if (!all)
		return NULL;
	if (event->kind == RAW_SWITCH)
		kernel_callers_take_switch(&all->callers, queued);
	if (event->kind != RAW_SAMPLE)
		return queued->role == ROLE_PROBE ? NULL : cpu_time_take(&all->time, event);
	// A live read has moved the event's time.
	uint64_t time = event->time;
	event->time = queued->sampled_at;
	bool is_tick = role_samples(queued->role) && !event->sample.event;
	if (!role_samples(queued->role))
		TRY(kernel_callers_estimate(&all->callers, queued));
	else if (is_tick)
		TRY(cpu_time_take_tick(&all->time, event, queued->role == ROLE_FAST));
	event->time = time;
	return is_tick && all->seeks_callers ? kernel_callers_count(&all->callers, event) : NULL;
}

struct error *all_time_follow(struct all_time *all, uint32_t pid, uint32_t tid)
{
	return all ? cpu_time_follow(&all->time, pid, tid) : NULL;
}

/* We would then lose the CPU while we hold a ring, and it would overflow. */
static bool is_crowded(const struct all_time *all)
{
	return all->time.active_threads > CROWD * perf_stream_rings(all->stream)->open_count;
}

struct error *all_time_work(struct all_time *all, uint64_t now)
{
	if (!all || all->time.is_paused || now < all->looked_at + shortest_look_ns)
		return NULL;
	bool checks = all->callers.is_probing && now > all->checked_at + check_interval_ns;
	TRY((checks ? cpu_time_check : cpu_time_advance)(&all->time, now));
	all->checked_at = checks ? now : all->checked_at;
	all->looked_at = now;
	all->look_ns =
		MIN(2 * all->look_ns, all->time.counted_ns ? usual_look_ns : longest_look_ns);
	if (all->has_fast_clock)
		TRY(short_tasks_judge(&all->short_tasks, now));
	all->time.counted_ns = 0;
	return all->seeks_callers ? kernel_callers_judge(&all->callers, now, is_crowded(all))
				  : NULL;
}

uint64_t all_time_wake_at(const struct all_time *all)
{
	bool looks = all && !all->time.is_paused && !is_crowded(all) &&
		     (all->seeks_callers || all->short_tasks.anchors.count);
	return looks ? all->looked_at + all->look_ns : NEVER;
}

struct error *all_time_flush(struct all_time *all, uint64_t now)
{
	return all ? cpu_time_check(&all->time, now) : NULL;
}

struct error *all_time_pause(struct all_time *all, bool paused, uint64_t now)
{
	if (!all || paused == all->time.is_paused)
		return NULL;
	short_tasks_stop(&all->short_tasks);
	TRY(cpu_time_check(&all->time, now));
	TRY(cpu_time_pause(&all->time, paused, now));
	if (paused)
		return kernel_callers_judge(&all->callers, now, true);
	SCOPED(vec_fini) task_list threads = {0};
	if (!recorder_list_threads(all->host->recorder, &threads))
		return error_no_memory();
	vec_each(thread, &threads)
		TRY(cpu_time_follow(&all->time, thread->pid, thread->tid));
	return NULL;
}
