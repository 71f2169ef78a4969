#include "record/perf/copy_sampler.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/vec.h"
#include "record/arch/registers.h"
#include "record/perf/decode.h"
#include "record/perf/event.h"
#include "record/perf/ring_set.h"

// PERF_FORMAT_LOST, which headers before Linux 6.0 lack.
enum { READ_FORMAT_LOST = 1 << 4 };

struct copy_sampler {
	struct copy_options options;
	struct ring_set rings;
	struct perf_event_attr sampling, tracking;
	VEC(int) sampling_fds, tracking_fds;
	uint64_t lost_reported;
	uint64_t spare[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

struct reading {
	uint64_t counted_ns, lost;
};

void copy_sampler_free(struct copy_sampler *sampler)
{
	if (!sampler)
		return;
	vec_each(fd, &sampler->sampling_fds)
		close(*fd);
	vec_each(fd, &sampler->tracking_fds)
		close(*fd);
	vec_fini(&sampler->sampling_fds);
	vec_fini(&sampler->tracking_fds);
	ring_set_fini(&sampler->rings);
	free(sampler);
}

static bool kernel_accepts(struct perf_event_attr attr)
{
	attr.disabled = 1;
	AUTO(close) int fd = perf_event_open_on(&attr, 0, -1);
	return fd >= 0;
}

static struct perf_event_attr inherited_event(enum perf_sw_ids id, bool at_exec)
{
	struct perf_event_attr attr = perf_event_software(id);
	attr.inherit = attr.sample_id_all = 1;
	attr.disabled = attr.enable_on_exec = at_exec;
	attr.sample_type = DECODE_IDENTITY;
	return attr;
}

/* Begins with what every kernel gives an ordinary user, and adds what this one allows. */
static void describe_events(struct copy_sampler *sampler)
{
	const struct copy_options *options = &sampler->options;
	struct perf_event_attr attr = inherited_event(PERF_COUNT_SW_DUMMY, options->starts_at_exec);
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = attr.build_id = 1;
	attr.build_id = kernel_accepts(attr);
	sampler->tracking = attr;

	attr = inherited_event(PERF_COUNT_SW_CPU_CLOCK,
			       options->starts_at_exec && !options->starts_paused);
	attr.disabled |= options->starts_paused;
	attr.sample_period = options->period_ns;
	attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.sample_regs_user = registers_perf_mask();
	attr.sample_stack_user = sampler->rings.plan.copy_bytes;
	attr.context_switch = options->wants_switches;
	attr.read_format = READ_FORMAT_LOST;
	if (!kernel_accepts(attr))
		attr.read_format = 0;
	sampler->sampling = attr;

	attr.exclude_kernel = 0;
	attr.exclude_callchain_user = 1;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (kernel_accepts(attr))
		sampler->sampling = attr;
}

struct error *copy_sampler_new(const struct copy_options *options, struct copy_sampler **out)
{
	AUTO(copy_sampler_free) struct copy_sampler *sampler = calloc(1, sizeof(*sampler));
	if (!sampler)
		return error_no_memory();
	sampler->options = *options;
	TRY(ring_set_open(&sampler->rings, options->period_ns));
	describe_events(sampler);
	*out = TAKE(sampler);
	return NULL;
}

static struct error *open_into(const struct perf_event_attr *attr, uint32_t tid, int cpu,
			       const struct ring *ring, int *out)
{
	AUTO(close) int fd = perf_event_open_on(attr, tid, cpu);
	if (fd < 0 && (errno == EACCES || errno == EPERM))
		return error_advise(
			error_system(errno, "following thread %u", tid),
			"only your own processes can be recorded, and none that is set-uid");
	if (fd < 0)
		return perf_event_refusal(errno);
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
		return error_system(errno, "directing a perf event to its ring");
	*out = TAKE_FD(fd);
	return NULL;
}

static struct error *attach_on_cpu(struct copy_sampler *sampler, uint32_t tid,
				   const struct cpu_rings *rings)
{
	if (!vec_reserve(&sampler->tracking_fds, 1) || !vec_reserve(&sampler->sampling_fds, 1))
		return error_no_memory();
	TRY(open_into(&sampler->tracking, tid, rings->cpu, &rings->tracking,
		      &sampler->tracking_fds.items[sampler->tracking_fds.count]));
	sampler->tracking_fds.count++;
	TRY(open_into(&sampler->sampling, tid, rings->cpu, &rings->samples,
		      &sampler->sampling_fds.items[sampler->sampling_fds.count]));
	sampler->sampling_fds.count++;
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
	vec_each(fd, &sampler->sampling_fds)
		ioctl(*fd, paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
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

static void complete(struct copy_sampler *sampler, bool is_tracking, struct raw_event *event)
{
	if (event->kind == RAW_SAMPLE)
		event->sample.weight = sampler->options.period_ns;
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
		if (decode_record(record, copy_sampler_sees_kernel(sampler), &event)) {
			complete(sampler, next.is_tracking, &event);
			err = sink.take(sink.context, &event);
		}
		ring_consume(next.ring, next.size);
		TRY(err);
	}
	return NULL;
}

static struct reading read_totals(const struct copy_sampler *sampler)
{
	struct reading total = {0};
	vec_each(fd, &sampler->sampling_fds) {
		struct reading one = {0};
		if (read(*fd, &one, sizeof(one)) > 0)
			total = (struct reading){total.counted_ns + one.counted_ns,
						 total.lost + one.lost};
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
	return read_totals(sampler).counted_ns;
}

uint32_t copy_sampler_copy_bytes(const struct copy_sampler *sampler)
{
	return sampler->rings.plan.copy_bytes;
}

bool copy_sampler_sees_kernel(const struct copy_sampler *sampler)
{
	return !sampler->sampling.exclude_kernel;
}
