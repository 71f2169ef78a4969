#include "analysis/filter/idle_threads.h"

#include "analysis/view_totals.h"
#include "analysis/waits/object_kinds.h"
#include "base/clock.h"
#include "base/containers/huge_pages.h"
#include "base/text/text.h"

enum {
	// Parts of a thread's blocked time for which it may run, and still be idle.
	RUNS_AT_ONE_IN = 100,
	STARTS_AT_ONE_IN = 20,
	HARDLY_AT_ONE_IN = 2000,
	FEW_WAITS = 4,
};

static const uint64_t longest_start_ns = 25 * NS_PER_MS;

// A wait is stored in pieces, of a second as a rule.
static const uint64_t long_wait_ns = 400 * NS_PER_MS;

struct thread_time {
	uint64_t running, blocked;
	uint64_t io_waits, io_blocked;
	uint64_t locked_out; // of a lock that another thread holds
};

/* For work, a signal or the time; and not for data that the thread has asked for. */
static bool waits_for_event(const char *call)
{
	return text_starts_with_any(call, ANY_OF("futex", "poll", "ppoll", "select", "pselect",
						 "epoll_", "nanosleep", "clock_nanosleep", "accept",
						 "wait", "rt_sig", "pause", "restart_syscall"));
}

static bool is_idle(const struct thread_time *time)
{
	bool does_io = time->io_waits > FEW_WAITS + time->io_blocked / long_wait_ns &&
		       time->io_blocked > time->blocked / RUNS_AT_ONE_IN;
	uint64_t start_ns = MIN(time->blocked / STARTS_AT_ONE_IN, longest_start_ns);
	return time->running < MAX(time->blocked / RUNS_AT_ONE_IN, start_ns) && !does_io &&
	       time->locked_out <= time->blocked / 4;
}

struct error *idle_threads_find(const struct view *view, bool **out)
{
	const struct profile *profile = view->profile;
	bool has_waits = false;
	vec_each(run, &profile->runs)
		has_waits |= !!(run->flags & PROFILE_RUN_WALL);
	if (!has_waits)
		return NULL;
	AUTO(free)
	struct thread_time *times = huge_pages_calloc(profile->threads.count, sizeof(*times));
	*out = huge_pages_calloc(profile->threads.count, sizeof(bool));
	if (!times || !*out)
		return error_no_memory();
	view_each_total(total, view) {
		struct thread_time *time = &times[total->activity.thread];
		if (!profile_state_is_wait(total->activity.state))
			time->running += total->weight;
		if (total->activity.state != PROFILE_STATE_BLOCKED)
			continue;
		time->blocked += total->weight;
		if (!waits_for_event(profile_text(profile, total->activity.syscall))) {
			time->io_waits += total->samples;
			time->io_blocked += total->weight;
		}
	}
	vec_each(wait, &profile->waits)
		if (object_is_surely_lock(profile, wait))
			times[wait->activity.thread].locked_out += wait->weight;
	uint64_t running = 0, in_idle = 0;
	for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
		(*out)[thread] = is_idle(&times[thread]);
		running += times[thread].running;
		in_idle += (*out)[thread] ? times[thread].running : 0;
	}
	// A large pool can do most of the work, a little in each thread.
	if (in_idle > running / 5 + longest_start_ns)
		for (uint32_t thread = 0; thread < profile->threads.count; thread++)
			(*out)[thread] &=
				times[thread].running < times[thread].blocked / HARDLY_AT_ONE_IN;
	return NULL;
}

struct error *idle_threads_drop(struct view *view, const bool *idle, bool *kept)
{
	const struct profile *profile = view->profile;
	AUTO(free) uint64_t *weights = huge_pages_calloc(profile->threads.count, sizeof(*weights));
	if (!weights)
		return error_no_memory();
	view_each_total(total, view)
		weights[total->activity.thread] += total->weight;
	uint64_t working = 0, longest_sleep = 0;
	for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
		working += idle[thread] ? 0 : weights[thread];
		longest_sleep = MAX(longest_sleep, idle[thread] ? weights[thread] : 0);
	}
	// The others' time does not explain the length of the run.
	if (working < longest_sleep / 2)
		return NULL;
	for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
		view->idle_threads += idle[thread] && weights[thread];
		view->idle_weight += idle[thread] ? weights[thread] : 0;
		kept[thread] &= !idle[thread];
	}
	return view_keep_threads(view, kept);
}
