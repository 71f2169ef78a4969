#include "sampling/perf/short_tasks.h"

#include <math.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/turns.h"
#include "events/perf_open.h"

enum { LEAST_TASKS = 8, TICKS_IN_A_LIFE = 3, MOST_STARTERS = 16 };

// Shares of the CPU time.
static const double begins_above = 0.07, ends_below = 0.04;
static const double memory_ns = 100 * NS_PER_MS;

// More samples are of no use to rings that overflow.
static const uint64_t rest_after_loss_ns = 2 * NS_PER_SECOND;

void short_tasks_stop(struct short_tasks *tasks)
{
	vec_each(fd, &tasks->clocks)
		close(*fd);
	vec_each(fd, &tasks->anchors)
		close(*fd);
	if (tasks->anchors.count)
		cpu_time_end_fast_clock(tasks->time);
	vec_fini(&tasks->clocks);
	vec_fini(&tasks->anchors);
}

static uint64_t next_period(struct short_tasks *tasks)
{
	double middle_ns = fmin(tasks->lives_ns / tasks->ended / TICKS_IN_A_LIFE,
				(double)tasks->time->period_ns / 2);
	return (uint64_t)(fmax(middle_ns, 2 * (double)tasks->shortest_period_ns) *
			  (0.5 + turn_advance(&tasks->turn)));
}

/* The kernel would swap the thread's events with those of a child, and end them with that. An event
 * that is not inherited anchors them, so that their period can still be changed. */
static struct error *add_starter(struct short_tasks *tasks, uint32_t tid)
{
	const struct ring_set *rings = tasks->events->rings;
	if (!vec_reserve(&tasks->anchors, 1) || !vec_reserve(&tasks->clocks, rings->open_count))
		return error_no_memory();
	struct perf_event_attr anchor = perf_event_software(PERF_COUNT_SW_DUMMY);
	struct perf_event_attr clock = tasks->events->fast_attr;
	clock.sample_period = tasks->time->fast_period_ns;
	int fd = perf_event_open_on(&anchor, tid, -1);
	if (fd < 0)
		return NULL;
	tasks->anchors.items[tasks->anchors.count++] = fd;
	for (uint32_t i = 0; i < rings->open_count; i++) {
		fd = perf_event_open_on(&clock, tid, rings->open[i]->cpu);
		if (fd >= 0)
			tasks->clocks.items[tasks->clocks.count++] = fd;
		if (fd < 0 ||
		    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->open[i]->samples.fd) != 0) {
			short_tasks_stop(tasks);
			return NULL;
		}
	}
	log_at(LOG_STEPS, "thread %u starts short tasks, which get a faster clock", tid);
	cpu_time_begin_fast_clock(tasks->time, tid);
	return NULL;
}

struct error *short_tasks_judge(struct short_tasks *tasks, uint64_t now)
{
	struct cpu_time *time = tasks->time;
	struct ended_threads ended = time->ended;
	double kept = exp(-(double)(now - tasks->judged_at) / memory_ns);
	tasks->judged_at = now;
	tasks->counted_ns = kept * tasks->counted_ns + (double)time->counted_ns;
	tasks->hidden_ns = kept * tasks->hidden_ns + (double)ended.first_periods_ns / 2;
	tasks->ended = kept * tasks->ended + (double)ended.count;
	tasks->lives_ns = kept * tasks->lives_ns + (double)ended.cpu_ns;
	time->ended = (struct ended_threads){0};

	bool is_on = tasks->anchors.count;
	bool is_worth_it =
		tasks->ended > (is_on ? 1 : LEAST_TASKS) &&
		tasks->hidden_ns > (is_on ? ends_below : begins_above) * tasks->counted_ns;
	// Deep stacks need the clock that preempts.
	if (!is_worth_it || tasks->events->is_preempting ||
	    (time->lost_at && now < time->lost_at + rest_after_loss_ns)) {
		short_tasks_stop(tasks);
		return NULL;
	}
	time->fast_period_ns = next_period(tasks);
	vec_each(fd, &tasks->clocks)
		ioctl(*fd, PERF_EVENT_IOC_PERIOD, &time->fast_period_ns);
	return tasks->anchors.count < MOST_STARTERS &&
			       cpu_time_lacks_fast_clock(time, ended.starter)
		       ? add_starter(tasks, ended.starter)
		       : NULL;
}
