#include "sampling/sampler_set.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "sampling/perf/safe_period.h"
#include "sampling/sampler_support.h"

enum {
	SMALL_COPY = 32 << 10,
	// Of a thread's time: what stops may take when we chose them, and when the user did.
	AUTO_STOP_PERCENT = 6,
	CHOSEN_STOP_PERCENT = 40,
};

static const uint64_t shortest_tick_ns = 200 * NS_PER_US;

void sampler_set_fini(struct sampler_set *set)
{
	wall_sampler_free(set->wall);
	stop_sampler_free(set->stop);
	copy_sampler_free(set->copy);
	if (set->timer)
		timer_sampler_fini(set->timer);
	free(set->timer);
	ticker_close(&set->ticker);
}

static struct pace_policy pace_of(const struct sampler_set *set)
{
	bool is_chosen = set->options->sampler == SAMPLER_STOP;
	return (struct pace_policy){set->period_ns,
				    is_chosen ? CHOSEN_STOP_PERCENT : AUTO_STOP_PERCENT};
}

/* Tries `check` on our own children, or on each process that we attach to. */
static struct error *check_targets(const struct sampler_set *set,
				   struct error *(*check)(uint32_t pid))
{
	vec_each(pid, &set->options->pids)
		TRY(check(*pid));
	return set->launch->pid ? check(0) : NULL;
}

static struct error *open_copy(struct sampler_set *set)
{
	const struct record_options *options = set->options;
	TRY(sampler_support_copy());
	bool keeps_time = set->events.has_clock || !options->event_period;
	set->period_ns = keeps_time ? safe_period(options->period_ns) : options->period_ns;
	struct copy_options copy = {
		.period_ns = set->period_ns,
		.wants_switches = options->wall,
		.starts_at_exec = set->launch->pid,
		.starts_paused = options->paused,
		.events = set->events.list,
		.event_count = set->events.count,
		.event_period = options->event_period,
		.neighbours = options->job ? own_job_local_size(options->job) - 1 : 0};
	return copy_sampler_new(&copy, &set->copy);
}

static struct error *set_up_perf(struct sampler_set *set, int epoll_fd)
{
	uint32_t copy_bytes = copy_sampler_copy_bytes(set->copy);
	TRY(copy_sampler_watch(set->copy, epoll_fd));
	if (copy_bytes < SMALL_COPY)
		TRY(recorder_note(
			set->recorder, "small-rings", "raise 'ulimit -l'",
			"locked memory was short, so the rings were shrunk and held %u bytes of each stack",
			copy_bytes));
	if (set->launch->pid)
		TRY(copy_sampler_attach(set->copy, set->launch->pid));
	if (set->options->sampler != SAMPLER_STOP || !set->events.has_clock ||
	    set->events.list[0].domain == EVENT_DOMAIN_KERNEL)
		return NULL;
	struct stop_options stop = {set->recorder,
				    set->launch,
				    pace_of(set),
				    copy_bytes,
				    set->options->sampler == SAMPLER_STOP,
				    set->catch_up,
				    set->sink.context};
	AUTO(error_free) struct error *why_not = sampler_support_trigger();
	if (why_not)
		return stop.takes_all ? TAKE(why_not)
				      : recorder_note(set->recorder, "not-traced", "",
						      "deep stacks stay cut: %s", why_not->message);
	if (stop.takes_all)
		TRY(check_targets(set, sampler_support_stop));
	return stop_sampler_new(&stop, &set->stop);
}

static struct error *set_up_timer(struct sampler_set *set, const struct error *perf_refusal,
				  int epoll_fd)
{
	TRY(error_wrap(check_targets(set, sampler_support_polling),
		       "no sampler is allowed here: %s. And", perf_refusal->message));
	log_at(LOG_NOTICE, "using the stop sampler, since the faster one is refused: %s",
	       perf_refusal->message);
	set->period_ns = MAX(set->options->period_ns, shortest_tick_ns);
	set->timer = malloc(sizeof(*set->timer));
	if (!set->timer)
		return error_no_memory();
	*set->timer = (struct timer_sampler){set->recorder, set->launch, pace_of(set)};
	TRY(timer_sampler_init(set->timer, set->sink, epoll_fd));
	return set->launch->pid ? task_finder_adopt_orphans(&set->timer->poller.finder) : NULL;
}

static struct error *describe(const struct sampler_set *set)
{
	struct profile *profile = recorder_tasks(set->recorder)->profile;
	enum sampler_choice choice = set->timer ? SAMPLER_STOP : set->options->sampler;
	TRY(sampled_events_describe(&set->events, set->period_ns, set->options->event_period,
				    profile));
	if (choice == SAMPLER_STOP)
		TRY(profile_intern_string(profile, "user", &profile->events.items[0].domain));
	TRY(profile_intern_string(profile, sampler_names[choice], &profile->runs.items[0].sampler));
	if (set->period_ns == set->options->period_ns)
		return NULL;
	return recorder_note(set->recorder, "rate-lowered", "",
			     "the rate was lowered to %" PRIu64 " Hz, the most that is safe here",
			     NS_PER_SECOND / set->period_ns);
}

struct error *sampler_set_open(struct sampler_set *set, int epoll_fd)
{
	const struct record_options *options = set->options;
	set->ticker.fd = -1;
	TRY(sampled_events_choose(&set->events, options, set->recorder));
	AUTO(error_free) struct error *refusal = open_copy(set);
	if (refusal && refusal->code == ERROR_NO_MEMORY)
		return TAKE(refusal);
	if (refusal && options->sampler == SAMPLER_COPY)
		return error_advise(TAKE(refusal), "--sampler stop works without it");
	if (refusal && set->events.count > set->events.has_clock)
		return error_wrap(TAKE(refusal), "only one clock can be sampled here");
	TRY(refusal ? set_up_timer(set, refusal, epoll_fd) : set_up_perf(set, epoll_fd));

	uint64_t tick_ns = MAX(set->period_ns, shortest_tick_ns);
	if (options->wall) {
		TRY(error_wrap(check_targets(set, sampler_support_wall), "--wall"));
		TRY(wall_sampler_new(set->recorder, set->timer ? &set->timer->maps : NULL, tick_ns,
				     &set->wall));
	}
	if (set->wall || set->timer)
		TRY(ticker_open(&set->ticker, tick_ns, epoll_fd));
	return describe(set);
}
