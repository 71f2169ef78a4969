#include "sampling/perf/perf_sampler.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "recorder/proc_scan.h"
#include "sampling/perf/all_time.h"
#include "sampling/perf/deep_stacks.h"
#include "sampling/perf/perf_stream.h"
#include "sampling/perf/whole_system.h"
#include "sampling/permissions.h"

/* A thread that is deep from its start should be found out long before a ring fills. So after each
 * birth we look at intervals that double, from the first of these to the second. */
static const uint64_t first_look_ns = 3 * NS_PER_MS, last_look_ns = 24 * NS_PER_MS;

// A pinned reader can be starved by a real-time thread, and then we drain its ring.
static const uint64_t backstop_ns = 100 * NS_PER_MS;

struct perf_sampler {
	struct sampler base;
	const struct sampler_host *host;
	struct perf_stream *stream;
	struct whole_system *system; // or NULL
	struct all_time *all_time;
	struct deep_stacks deep;
	struct scouts scouts;
	bool is_preempting, is_paused;
	bool has_tripped, has_missed_records;
	uint64_t born_at;   // the latest task
	uint64_t repeat_at; // the latest change of mode
	uint64_t delivered_at;
	uint64_t lost_reported;
};

static void perf_free(struct sampler *base)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	perf_stream_free(sampler->stream);
	whole_system_free(sampler->system);
	all_time_free(sampler->all_time);
	deep_stacks_fini(&sampler->deep);
	free(sampler);
}

/* "raise 'ulimit -l'", but only if that is what kept the rings small. */
static const char *ring_advice(const struct perf_sampler *sampler, char text[static 64])
{
	const char *limit = perf_stream_rings(sampler->stream)->limit;
	snprintf(text, 64, "raise %s", limit ?: "");
	return limit ? text : "";
}

/* The kernel takes our events off a process that gains privileges, as if it had exited. */
static struct error *note_set_uid(struct recorder *recorder, uint32_t pid)
{
	struct procfs_stat stat;
	if (recorder_address_space(recorder, pid) || !procfs_stat_of(pid, &stat) || stat.is_exiting)
		return NULL;
	return recorder_note(
		recorder, "set-uid", "record as root",
		"process %u became a set-uid or unreadable program, which the kernel does not let us sample",
		pid);
}

static bool has_interpreter(const struct recorder *recorder, uint32_t pid)
{
	const struct address_space *space = recorder_address_space(recorder, pid);
	return space && space->interpreter;
}

static struct error *take(void *context, struct queued_event *queued)
{
	struct perf_sampler *sampler = context;
	struct recorder *recorder = sampler->host->recorder;
	struct raw_event *event = &queued->event;
	bool is_sample = event->kind == RAW_SAMPLE;
	if (is_sample && !event->sample.event &&
	    sampler->host->is_taken(sampler->host->sink.context, event->tid))
		return all_time_take(sampler->all_time, queued);
	if (is_sample && !event->sample.stack && queued->role != ROLE_FAULT_START) {
		TRY(recorder_unwind(recorder, event, &queued->stack));
		event->sample.stack = &queued->stack;
	}
	if (is_sample && role_is_touch(queued->role)) {
		scouts_count_touch(&sampler->scouts, event->sample.is_huge_page);
		return deep_stacks_take_touch(&sampler->deep, queued);
	}
	TRY(all_time_take(sampler->all_time, queued));
	if (is_sample ? !event->sample.weight : queued->role == ROLE_PROBE)
		return NULL;
	TRY(deep_stacks_take(&sampler->deep, queued));
	if (event->kind == RAW_FORK || event->kind == RAW_EXEC)
		sampler->born_at = event->time;
	if (event->kind == RAW_MAP && has_interpreter(recorder, event->pid))
		deep_stacks_expect(&sampler->deep, event->time);
	if (event->kind == RAW_EXIT && event->tid == event->pid && !sampler->system)
		return note_set_uid(recorder, event->pid);
	if (event->kind != RAW_LOST)
		return NULL;
	if (event->lost.are_samples) {
		sampler->lost_reported += event->lost.count;
		return NULL;
	}
	sampler->has_missed_records = true;
	return recorder_note(
		recorder, "lost-mappings", ring_advice(sampler, (char[64]){0}),
		"the kernel dropped records of processes and their libraries, so some names may be missing");
}

static struct error *perf_deliver(struct sampler *base)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	sampler->delivered_at = clock_now();
	return perf_stream_deliver(
		sampler->stream, sampler->system
					 ? (struct queued_sink){whole_system_take, sampler->system}
					 : (struct queued_sink){take, sampler});
}

static struct error *perf_start(struct sampler *base)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	if (!sampler->system)
		return NULL;
	// Opening the files of all processes takes longer than a ring lasts.
	perf_stream_start_readers(sampler->stream);
	return whole_system_start(sampler->system);
}

static struct error *perf_follow(struct sampler *base, uint32_t pid, uint32_t tid)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	AUTO(error_free) struct error *err = perf_stream_attach(sampler->stream, tid);
	sampler->born_at = clock_now();
	if (!err)
		return all_time_follow(sampler->all_time, pid, tid);
	// A child that is not ours to see must not cost us the rest.
	vec_each(named, &sampler->host->options->pids)
		if (*named == pid)
			return TAKE(err);
	return recorder_note(sampler->host->recorder, "not-followed", "", "%s", err->message);
}

static void perf_take_signal(struct sampler *base)
{
	((struct perf_sampler *)base)->has_tripped = true;
}

static struct error *make_up_for_missed_records(struct perf_sampler *sampler)
{
	const struct sampler_host *host = sampler->host;
	bool has_spread = false;
	if (sampler->has_tripped)
		TRY(perf_stream_follow_to_new_cpus(sampler->stream, &has_spread));
	bool must_scan = has_spread || sampler->has_missed_records;
	sampler->has_tripped = sampler->has_missed_records = false;
	if (!must_scan)
		return NULL;
	TRY(perf_deliver(&sampler->base));
	return proc_scan_again(&(struct proc_scan){
		.known = host->recorder, .sink = host->sink, .catch_up = host->catch_up});
}

static void choose_mode(struct perf_sampler *sampler, uint64_t now)
{
	bool changes =
		sampler->deep.changes_mode && sampler->deep.wants_preempt != sampler->is_preempting;
	if (!changes && now < sampler->repeat_at)
		return;
	sampler->is_preempting ^= changes;
	if (changes)
		log_at(LOG_STEPS, sampler->is_preempting ? "stacks are deep: changing to preempt"
							 : "changing back to copy");
	perf_stream_preempt(sampler->stream, sampler->is_preempting);
	sampler->repeat_at = changes ? now + last_look_ns : NEVER;
}

static uint64_t next_look(const struct perf_sampler *sampler, uint64_t now)
{
	if (sampler->is_paused)
		return NEVER;
	if (sampler->is_preempting)
		return now + backstop_ns;
	uint64_t age_ns = now - MIN(now, sampler->born_at);
	return sampler->deep.changes_mode && age_ns < last_look_ns
		       ? now + MAX(age_ns, first_look_ns)
		       : NEVER;
}

static struct error *perf_work(struct sampler *base)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	TRY(perf_deliver(base));
	TRY(make_up_for_missed_records(sampler));
	uint64_t now = clock_now();
	choose_mode(sampler, now);
	if (sampler->host->options->memory)
		perf_stream_judge_scouts(sampler->stream, &sampler->scouts, now);
	perf_stream_start_readers(sampler->stream);
	TRY(all_time_work(sampler->all_time, sampler->delivered_at));
	base->wake_at = MIN(MIN(sampler->repeat_at, next_look(sampler, now)),
			    all_time_wake_at(sampler->all_time));
	base->wake_at = MIN(base->wake_at, scouts_wake_at(&sampler->scouts));
	base->wake_at = MIN(base->wake_at, recorder_next_batch_at(sampler->host->recorder, now));
	return NULL;
}

static struct error *note_cut_stacks(struct perf_sampler *sampler)
{
	struct recorder *recorder = sampler->host->recorder;
	struct deep_stacks *deep = &sampler->deep;
	if (deep->forbidden_tid) {
		AUTO(error_free)
		struct error *why = permission_for_memory(
			procfs_is_alive(deep->forbidden_tid) ? deep->forbidden_tid : 0);
		TRY(recorder_note(
			recorder, "stacks-unreadable", "",
			"deep stacks stay cut and Python's frames unread, since thread %u may not be read: %s",
			deep->forbidden_tid, why ? why->message : "it is not dumpable"));
		deep->forbidden_tid = 0;
	}
	if (deep->unproved_tid)
		TRY(recorder_note(
			recorder, "not-preempted", "record with --sampler stop",
			"some deep stacks stay cut or Python frames unread, since the scheduler did not let us preempt thread %u: it has a higher priority, or its CPU is crowded",
			deep->unproved_tid));
	return deep->has_skipped ? rate_limit_note_slowed(recorder) : NULL;
}

static struct error *perf_flush(struct sampler *base)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	uint64_t now = clock_now();
	TRY(deep_stacks_flush(&sampler->deep,
			      sampler->is_paused ? NEVER : now - MIN(now, DEEP_STACKS_NEAR_NS)));
	TRY(all_time_flush(sampler->all_time, sampler->delivered_at));
	if (sampler->system)
		TRY(whole_system_flush(sampler->system));
	return note_cut_stacks(sampler);
}

static struct error *perf_pause(struct sampler *base, bool paused)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	if (!paused)
		TRY(perf_deliver(base) ?: all_time_pause(sampler->all_time, false, clock_now()));
	uint64_t now = clock_now();
	perf_stream_pause(sampler->stream, paused);
	sampler->is_paused = paused;
	sampler->born_at = clock_now();
	base->wake_at = 0;
	TRY(perf_deliver(base));
	TRY(all_time_pause(sampler->all_time, paused, now));
	return perf_flush(base);
}

/* No record tells of samples that were lost at the very end. */
static struct error *perf_finish(struct sampler *base)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	uint64_t lost = perf_stream_totals(sampler->stream).lost;
	if (lost <= sampler->lost_reported)
		return NULL;
	struct raw_event event = {
		.kind = RAW_LOST,
		.time = clock_now(),
		.lost = {.count = lost - sampler->lost_reported, .are_samples = true}};
	return sampler->host->sink.take(sampler->host->sink.context, &event);
}

static void perf_add_time(const struct sampler *base, struct sampled_time *time)
{
	const struct perf_sampler *sampler = (const struct perf_sampler *)base;
	time->counted_ns += perf_stream_totals(sampler->stream).running_ns;
	time->is_uncounted = sampler->system;
}

static struct error *set_up(struct perf_sampler *sampler)
{
	const struct sampler_host *host = sampler->host;
	const struct record_options *options = host->options;
	struct perf_options perf = {
		.events = host->events->list,
		.event_count = host->events->count,
		.sampler = options->sampler,
		.period_ns = host->period_ns,
		.event_period = options->event_period,
		.wants_touches = options->memory,
		.starts_at_exec = host->launch->pid && !options->is_whole_system,
		.is_on_cpus = options->is_whole_system,
		.starts_paused = options->paused,
		.neighbours = options->job ? own_job_local_size(options->job) - 1 : 0,
	};
	all_time_plan(host, &perf);
	TRY(perf_stream_new(&perf, host->recorder, host->epoll_fd, &sampler->stream));
	TRY(all_time_new(host, &perf, sampler->stream, &sampler->all_time));
	const struct ring_set *rings = perf_stream_rings(sampler->stream);
	if (rings->is_limited_by_ulimit)
		TRY(recorder_note(
			host->recorder, "small-rings", ring_advice(sampler, (char[64]){0}),
			"locked memory was short, so the rings were shrunk to %u samples with %u bytes of each stack",
			rings->plan.sample_ring_bytes / rings->plan.copy_bytes,
			rings->plan.copy_bytes));
	if (options->is_whole_system) {
		TRY(whole_system_new(host, (struct queued_sink){take, sampler}, &sampler->system));
		return perf_stream_attach_to_cpus(sampler->stream,
						  whole_system_cgroup(sampler->system));
	}
	return host->launch->pid ? perf_stream_attach(sampler->stream, host->launch->pid) : NULL;
}

struct error *perf_sampler_new(const struct sampler_host *host, struct sampler **out)
{
	static const struct sampler_ops ops = {
		.free = perf_free,
		.start = perf_start,
		.follow = perf_follow,
		.take_signal = perf_take_signal,
		.work = perf_work,
		.deliver = perf_deliver,
		.flush = perf_flush,
		.pause = perf_pause,
		.finish = perf_finish,
		.add_time = perf_add_time,
	};
	struct perf_sampler *sampler = malloc(sizeof(*sampler));
	if (!sampler)
		return error_no_memory();
	enum sampler_choice choice = host->options->sampler;
	*sampler = (struct perf_sampler){
		.base = {&ops, 0},
		.host = host,
		.deep.sink = host->sink,
		.deep.changes_mode = choice == SAMPLER_AUTO || choice == SAMPLER_STOP,
		.is_preempting = choice == SAMPLER_PREEMPT,
		.repeat_at = NEVER,
	};
	struct error *err = set_up(sampler);
	if (err)
		perf_free(&sampler->base);
	else
		*out = &sampler->base;
	return err;
}
