#include "sampling/perf/copy_sampler.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/id_map.h"
#include "events/perf_open.h"
#include "sampling/perf/decode.h"
#include "sampling/perf/ring_set.h"
#include "sampling/perf/sample_attr.h"
#include "sampling/sampler_support.h"

// What the rings are sized for when an event has a fixed period, and so an unknown rate.
static const uint64_t presumed_period_ns = 100 * NS_PER_US;

struct sampling_fd {
	int fd;
	uint32_t event;
};

struct copy_sampler {
	struct copy_options options;
	struct ring_set rings;
	struct perf_event_attr tracking;
	VEC(struct perf_event_attr) sampling; // by event
	VEC(int) tracking_fds;
	VEC(struct sampling_fd) sampling_fds;
	struct id_map events_by_id; // all but event 0
	uint64_t lost_reported;
	uint64_t spare[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

void copy_sampler_free(struct copy_sampler *sampler)
{
	if (!sampler)
		return;
	vec_each(each, &sampler->sampling_fds)
		close(each->fd);
	vec_each(fd, &sampler->tracking_fds)
		close(*fd);
	vec_fini(&sampler->sampling);
	vec_fini(&sampler->sampling_fds);
	vec_fini(&sampler->tracking_fds);
	id_map_fini(&sampler->events_by_id);
	ring_set_fini(&sampler->rings);
	free(sampler);
}

/* The time between two samples of any event. */
static uint64_t joint_period_ns(const struct copy_options *options)
{
	uint64_t period_ns = MAX(options->period_ns / MAX(options->event_count, 1), 1);
	for (uint32_t i = 0; i < options->event_count; i++)
		if (options->event_period && !event_is_clock(&options->events[i]))
			return event_is_clock(options->events) ? MIN(period_ns, presumed_period_ns)
							       : presumed_period_ns;
	return period_ns;
}

struct error *copy_sampler_new(const struct copy_options *options, struct copy_sampler **out)
{
	AUTO(copy_sampler_free) struct copy_sampler *sampler = calloc(1, sizeof(*sampler));
	if (!sampler)
		return error_no_memory();
	sampler->options = *options;
	TRY(ring_set_open(&sampler->rings, joint_period_ns(options), options->neighbours));
	sampler->tracking = sample_attr_tracking(options);
	for (uint32_t i = 0; i < MAX(options->event_count, 1); i++)
		if (!vec_push(&sampler->sampling,
			      sample_attr_sampling(options, i, sampler->rings.plan.copy_bytes)))
			return error_no_memory();
	*out = TAKE(sampler);
	return NULL;
}

static struct error *open_into(const struct perf_event_attr *attr, uint32_t tid, int cpu,
			       const struct ring *ring, int *out)
{
	AUTO(close) int fd = perf_event_open_on(attr, tid, cpu);
	if (fd < 0)
		return process_access_explain(error_system(errno, "following thread %u", tid));
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
		return error_system(errno, "directing a perf event to its ring");
	*out = TAKE_FD(fd);
	return NULL;
}

static struct error *attach_on_cpu(struct copy_sampler *sampler, uint32_t tid,
				   const struct cpu_rings *rings)
{
	if (!vec_reserve(&sampler->tracking_fds, 1) ||
	    !vec_reserve(&sampler->sampling_fds, sampler->sampling.count))
		return error_no_memory();
	TRY(open_into(&sampler->tracking, tid, rings->cpu, &rings->tracking,
		      &sampler->tracking_fds.items[sampler->tracking_fds.count]));
	sampler->tracking_fds.count++;
	for (uint32_t i = 0; i < sampler->sampling.count; i++) {
		int fd = -1;
		uint64_t id;
		TRY(open_into(&sampler->sampling.items[i], tid, rings->cpu, &rings->samples, &fd));
		sampler->sampling_fds.items[sampler->sampling_fds.count++] =
			(struct sampling_fd){fd, i};
		if (i && ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
			return error_system(errno, "asking for the id of a perf event");
		if (i && !id_map_set(&sampler->events_by_id, id, i))
			return error_no_memory();
	}
	return NULL;
}

struct error *copy_sampler_attach(struct copy_sampler *sampler, uint32_t tid)
{
	vec_each(rings, &sampler->rings.cpus) {
		AUTO(error_free) struct error *err = attach_on_cpu(sampler, tid, rings);
		if (err)
			return err->errnum == ESRCH ? NULL : TAKE(err);
	}
	return NULL;
}

void copy_sampler_pause(struct copy_sampler *sampler, bool paused)
{
	vec_each(each, &sampler->sampling_fds)
		ioctl(each->fd, paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

struct error *copy_sampler_watch(struct copy_sampler *sampler, int epoll_fd)
{
	struct epoll_event wanted = {.events = EPOLLIN, .data.fd = -1};
	vec_each(rings, &sampler->rings.cpus)
		if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, rings->samples.fd, &wanted) != 0 ||
		    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, rings->tracking.fd, &wanted) != 0)
			return error_system(errno, "watching the perf_event rings");
	return NULL;
}

/* The kernel lifts a throttle at its next timer tick: half a tick away, on average. */
static uint64_t samples_per_throttle(uint64_t period_ns)
{
	struct timespec tick = {0};
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return MAX(tick.tv_nsec / 2 / period_ns, 1);
}

static bool decode(const struct copy_sampler *sampler, struct bytes record, struct raw_event *out)
{
	uint32_t index = id_map_get(&sampler->events_by_id, decode_sample_id(record));
	index = index == NO_INDEX ? 0 : index;
	const struct perf_event_attr *attr = &sampler->sampling.items[index];
	if (!decode_record(record, attr->sample_type, out))
		return false;
	if (out->kind == RAW_SAMPLE) {
		out->sample.event = index;
		out->sample.weight = attr->freq ? out->sample.weight : attr->sample_period;
	}
	return true;
}

static void complete(struct copy_sampler *sampler, bool is_tracking, struct raw_event *event)
{
	if (event->kind == RAW_THROTTLED)
		event->lost.count = samples_per_throttle(sampler->options.period_ns);
	if (event->kind == RAW_LOST && !is_tracking) {
		event->lost.are_samples = true;
		sampler->lost_reported += event->lost.count;
	}
}

struct error *copy_sampler_drain(struct copy_sampler *sampler, struct raw_sink sink)
{
	ring_set_refresh(&sampler->rings);
	for (struct pending_record next; ring_set_next(&sampler->rings, &next);) {
		struct bytes record = ring_record(next.ring, next.size, (uint8_t *)sampler->spare);
		struct raw_event event;
		struct error *err = NULL;
		if (decode(sampler, record, &event)) {
			event.time = next.time;
			complete(sampler, next.is_tracking, &event);
			err = sink.take(sink.context, &event);
		}
		ring_consume(next.ring, next.size);
		TRY(err);
	}
	return NULL;
}

/* The running time of event 0, and the losses of all. */
static struct sample_reading read_totals(const struct copy_sampler *sampler)
{
	struct sample_reading total = {0};
	vec_each(each, &sampler->sampling_fds) {
		struct sample_reading one = {0};
		if (read(each->fd, &one, sizeof(one)) > 0) {
			total.running_ns += each->event ? 0 : one.running_ns;
			total.lost += one.lost;
		}
	}
	return total;
}

struct error *copy_sampler_finish(struct copy_sampler *sampler, struct raw_sink sink)
{
	uint64_t lost = read_totals(sampler).lost;
	if (lost <= sampler->lost_reported)
		return NULL;
	struct raw_event event = {.kind = RAW_LOST,
				  .time = clock_now(),
				  .lost = {lost - sampler->lost_reported, true}};
	sampler->lost_reported = lost;
	return sink.take(sink.context, &event);
}

uint64_t copy_sampler_counted_ns(const struct copy_sampler *sampler)
{
	return read_totals(sampler).running_ns;
}

uint32_t copy_sampler_copy_bytes(const struct copy_sampler *sampler)
{
	return sampler->rings.plan.copy_bytes;
}
