#include "sampling/sampler_set.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "os/job/own_job.h"
#include "os/ticker.h"
#include "recorder/proc_scan.h"
#include "sampling/blocked.h"
#include "sampling/io_samples.h"
#include "sampling/memory/first_touch.h"
#include "sampling/memory/memory_sampler.h"
#include "sampling/perf/perf_sampler.h"
#include "sampling/perf/sample_cost.h"
#include "sampling/permissions.h"
#include "sampling/ptrace/stop_sampler.h"
#include "sampling/ptrace/tracer.h"
#include "sampling/team_leaders.h"

enum { MOST_RECORDERS_WITH_INOTIFY = 64 }; // half of a user's usual limit

struct sampler_set {
	struct sampler_host host;
	struct sampled_events events;
	struct map_tracker maps;
	struct descriptor_watch descriptors;
	VEC(struct sampler *) all;
};

DEFINE_AUTO(sampler_set_free, struct sampler_set)

/* Calls an operation of each backend that has it, and returns on an error. */
#define TRY_EACH(samplers, operation, ...)    \
	vec_each(each_, &(samplers)->all)     \
		if ((*each_)->ops->operation) \
	TRY((*each_)->ops->operation(*each_, ##__VA_ARGS__))

void sampler_set_free(struct sampler_set *samplers)
{
	if (!samplers)
		return;
	vec_each(sampler, &samplers->all)
		(*sampler)->ops->free(*sampler);
	vec_fini(&samplers->all);
	map_tracker_fini(&samplers->maps);
	descriptor_watch_fini(&samplers->descriptors);
	free(samplers);
}

static struct error *take(void *context, const struct raw_event *event)
{
	struct sampler_set *samplers = context;
	if (event->kind != RAW_SAMPLE || raw_weight_is_touch(event->sample.weight_kind)) {
		TRY_EACH(samplers, observe, event);
		map_tracker_observe(&samplers->maps, event);
	} else if (samplers->host.options->wall) {
		return io_samples_take(&samplers->descriptors, samplers->host.recorder, event);
	}
	return recorder_take(samplers->host.recorder, event);
}

static struct error *catch_up(void *context)
{
	TRY_EACH((struct sampler_set *)context, deliver);
	return NULL;
}

static bool is_taken(void *context, uint32_t tid)
{
	const struct sampler_set *samplers = context;
	vec_each(sampler, &samplers->all)
		if ((*sampler)->ops->takes && (*sampler)->ops->takes(*sampler, tid))
			return true;
	return false;
}

static uint64_t stopped_until(void *context, uint32_t tid)
{
	const struct sampler_set *samplers = context;
	uint64_t latest = 0;
	vec_each(sampler, &samplers->all)
		if ((*sampler)->ops->stopped_until)
			latest = MAX(latest, (*sampler)->ops->stopped_until(*sampler, tid));
	return latest;
}

static struct error *add(struct sampler_set *samplers,
			 struct error *(*make)(const struct sampler_host *, struct sampler **))
{
	if (!vec_reserve(&samplers->all, 1))
		return error_no_memory();
	TRY(make(&samplers->host, &samplers->all.items[samplers->all.count]));
	samplers->all.count++;
	return NULL;
}

/* Tries `check` on our own children, or on each process that we attach to. */
static struct error *check_targets(const struct sampler_host *host,
				   struct error *(*check)(uint32_t pid))
{
	vec_each(pid, &host->options->pids)
		TRY(check(*pid));
	return host->launch->pid ? check(0) : NULL;
}

static struct error *add_perf(struct sampler_set *samplers)
{
	struct sampler_host *host = &samplers->host;
	TRY(permission_for_copy());
	if (host->options->sampler == SAMPLER_STOP)
		host->period_ns = MAX(host->period_ns, TICKER_SHORTEST_NS);
	if (samplers->events.has_clock || !host->options->event_period)
		host->period_ns = sample_cost_safe_period(host->period_ns, host->options->sampler ==
										   SAMPLER_PREEMPT);
	return add(samplers, perf_sampler_new);
}

/* Takes the refusal over. */
static struct error *do_without_perf(struct sampler_set *samplers, struct error *perf_refusal)
{
	AUTO(error_free) struct error *refusal = perf_refusal;
	struct sampler_host *host = &samplers->host;
	if (refusal->code == ERROR_NO_MEMORY || host->options->is_whole_system)
		return TAKE(refusal);
	if (host->options->memory)
		return error_advise(
			error_wrap(TAKE(refusal), "--memory needs perf_event"),
			"without --memory, the resident size over time is still recorded");
	if (host->options->sampler == SAMPLER_COPY || host->options->sampler == SAMPLER_PREEMPT)
		return error_advise(TAKE(refusal), "--sampler stop works without it");
	if (samplers->events.count > samplers->events.has_clock)
		return error_wrap(TAKE(refusal), "only one clock can be sampled here");
	TRY(error_wrap(check_targets(host, permission_for_polling),
		       "no sampler is allowed here: %s. And", refusal->message));
	log_at(LOG_NOTICE, "using the stop sampler, since the faster one is refused: %s",
	       refusal->message);
	host->period_ns = MAX(host->options->period_ns, TICKER_SHORTEST_NS);
	host->maps = &samplers->maps;
	return NULL;
}

/* Gives the name of what samples the first event. */
static struct error *add_all(struct sampler_set *samplers, enum sampler_choice *out)
{
	const struct sampler_host *host = &samplers->host;
	*out = host->options->sampler;
	if (*out == SAMPLER_STOP)
		TRY(check_targets(host, permission_for_polling));
	struct error *refusal = add_perf(samplers);
	if (refusal) {
		TRY(do_without_perf(samplers, refusal));
		*out = SAMPLER_STOP;
	}
	if (*out == SAMPLER_STOP)
		TRY(add(samplers, stop_sampler_new));
	// The others poll each thread or process.
	if (host->options->is_whole_system)
		return NULL;
	TRY(add(samplers, team_leader_sampler_new));
	TRY(add(samplers, memory_sampler_new));
	if (!host->options->wall)
		return NULL;
	TRY(error_wrap(check_targets(host, permission_for_wall), "--wall"));
	return add(samplers, blocked_sampler_new);
}

static struct error *describe(const struct sampler_host *host, enum sampler_choice choice,
			      struct profile *profile)
{
	TRY(sampled_events_describe(host->events, host->period_ns, host->options->event_period,
				    profile));
	if (host->options->memory)
		TRY(first_touch_describe(profile));
	if (choice == SAMPLER_STOP)
		TRY(profile_intern_string(profile, "user", &profile->events.items[0].domain));
	TRY(profile_intern_string(profile, sampler_names[choice], &profile->runs.items[0].sampler));
	if (host->period_ns == host->options->period_ns)
		return NULL;
	return recorder_note(host->recorder, "rate-lowered", "",
			     "the rate was lowered to %" PRIu64 " Hz, the most that is safe here",
			     NS_PER_SECOND / host->period_ns);
}

parent_helper_main *sampler_set_parent_helper(const struct record_options *options)
{
	if (!permission_needs_ancestor())
		return NULL;
	AUTO(error_free) struct error *refusal = permission_for_copy();
	return refusal || options->sampler == SAMPLER_STOP ? tracer_serve : NULL;
}

struct error *sampler_set_new(const struct record_options *options, struct recorder *recorder,
			      struct profile *profile, struct launch *launch, int epoll_fd,
			      struct sampler_set **out)
{
	AUTO(sampler_set_free) struct sampler_set *samplers = calloc(1, sizeof(*samplers));
	if (!samplers)
		return error_no_memory();
	samplers->host = (struct sampler_host){
		.options = options,
		.events = &samplers->events,
		.period_ns = options->period_ns,
		.recorder = recorder,
		.profile = profile,
		.launch = launch,
		.epoll_fd = epoll_fd,
		.sink = {take, samplers},
		.catch_up = catch_up,
		.is_taken = is_taken,
		.stopped_until = stopped_until,
	};
	samplers->maps.sink = samplers->host.sink;
	samplers->descriptors.avoids_inotify =
		options->job && own_job_local_size(options->job) > MOST_RECORDERS_WITH_INOTIFY;
	enum sampler_choice choice;
	TRY(sampled_events_choose(&samplers->events, options, recorder));
	TRY(add_all(samplers, &choice));
	TRY(describe(&samplers->host, choice, profile));
	*out = TAKE(samplers);
	return NULL;
}

static struct error *follow(void *context, uint32_t pid, uint32_t tid)
{
	TRY_EACH((struct sampler_set *)context, follow, pid, tid);
	return NULL;
}

struct error *sampler_set_start(struct sampler_set *samplers, const task_list *only)
{
	const struct sampler_host *host = &samplers->host;
	struct proc_scan scan = {.known = host->recorder,
				 .sink = host->sink,
				 .follow = follow,
				 .catch_up = catch_up};
	if (only) {
		vec_each(thread, only)
			TRY(follow(samplers, thread->pid, thread->tid));
	} else {
		vec_each(pid, &host->options->pids)
			TRY(proc_scan_process_tree(&scan, *pid));
	}
	TRY_EACH(samplers, start);
	return host->options->paused ? sampler_set_pause(samplers, true) : NULL;
}

void sampler_set_take_signal(struct sampler_set *samplers)
{
	vec_each(sampler, &samplers->all)
		if ((*sampler)->ops->take_signal)
			(*sampler)->ops->take_signal(*sampler);
}

struct error *sampler_set_work(struct sampler_set *samplers)
{
	TRY_EACH(samplers, work);
	descriptor_watch_renew(&samplers->descriptors);
	return NULL;
}

uint64_t sampler_set_wake_at(const struct sampler_set *samplers)
{
	uint64_t soonest = NEVER;
	vec_each(sampler, &samplers->all)
		soonest = MIN(soonest, (*sampler)->wake_at);
	return soonest;
}

struct error *sampler_set_flush(struct sampler_set *samplers)
{
	TRY(catch_up(samplers));
	TRY_EACH(samplers, flush);
	return NULL;
}

struct error *sampler_set_leave_profile(struct sampler_set *samplers)
{
	TRY_EACH(samplers, leave_profile);
	return NULL;
}

struct error *sampler_set_enter_profile(struct sampler_set *samplers, struct profile *profile)
{
	samplers->host.profile = profile;
	TRY_EACH(samplers, enter_profile);
	return NULL;
}

struct error *sampler_set_pause(struct sampler_set *samplers, bool paused)
{
	TRY_EACH(samplers, pause, paused);
	return NULL;
}

struct error *sampler_set_finish(struct sampler_set *samplers)
{
	TRY(sampler_set_pause(samplers, true));
	TRY_EACH(samplers, finish);
	return NULL;
}

struct sampled_time sampler_set_time(const struct sampler_set *samplers)
{
	struct sampled_time time = {.is_all_wanted = samplers->events.wants_all_time};
	vec_each(sampler, &samplers->all)
		if ((*sampler)->ops->add_time)
			(*sampler)->ops->add_time(*sampler, &time);
	return time;
}
