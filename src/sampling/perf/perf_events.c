#include "sampling/perf/perf_events.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/text/text.h"
#include "events/perf_open.h"
#include "os/process_access.h"
#include "sampling/perf/decode.h"
#include "sampling/perf/event_attrs.h"

void perf_events_fini(struct perf_events *events)
{
	vec_each(event, &events->open)
		close_at(&event->fd);
	vec_fini(&events->open);
	vec_fini(&events->kinds);
	id_map_fini(&events->kinds_by_id);
}

static uint64_t read_clock_offset(void)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	const char *text = procfs_read(getpid(), "timens_offsets", &buffer);
	if (!text || !text_starts_with(text, "monotonic"))
		return 0;
	char *rest;
	uint64_t seconds = strtoll(text + strlen("monotonic"), &rest, 10);
	return seconds * NS_PER_SECOND + strtoull(rest, NULL, 10);
}

/* The kernel lifts a throttle at its next timer tick: half a tick away, on average. */
static uint64_t samples_per_throttle(uint64_t period_ns)
{
	struct timespec tick = {0};
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return MAX(tick.tv_nsec / 2 / period_ns, 1);
}

static bool add_kind(struct perf_events *events, const struct perf_options *options,
		     enum event_role role, uint32_t event)
{
	struct event_kind kind = {
		role, event, event_attrs_for(options, role, event, events->rings->plan.copy_bytes)};
	return vec_push(&events->kinds, kind);
}

struct error *perf_events_init(struct perf_events *events, const struct perf_options *options,
			       const struct ring_set *rings)
{
	*events = (struct perf_events){
		.rings = rings,
		.sampled = options->events,
		.is_paused = options->starts_paused,
		.is_preempting = options->sampler == SAMPLER_PREEMPT,
		.clock_offset = read_clock_offset(),
		.samples_per_throttle = samples_per_throttle(options->period_ns),
		.probe_attr = event_attrs_for(options, ROLE_PROBE, 0, rings->plan.copy_bytes),
		.fast_attr = event_attrs_for(options, ROLE_FAST, 0, rings->plan.copy_bytes),
	};
	bool is_added = true;
	for (uint32_t i = 0; i < options->event_count; i++)
		is_added = is_added &&
			   (options->sampler == SAMPLER_PREEMPT ||
			    add_kind(events, options, ROLE_COPY, i)) &&
			   (options->sampler == SAMPLER_COPY ||
			    add_kind(events, options, ROLE_PREEMPT, i));
	for (enum event_role role = ROLE_TOUCH; options->wants_touches && role_is_touch(role);
	     role++)
		is_added = is_added && add_kind(events, options, role, options->event_count);
	// Without the size of their pages, scouts could find nothing.
	if (is_added && options->wants_touches &&
	    !(vec_last(&events->kinds)->attr.sample_type & DECODE_PAGE_SIZE))
		events->kinds.count--;
	is_added = is_added && add_kind(events, options, ROLE_TRACKING, 0) &&
		   add_kind(events, options, ROLE_TRIPWIRE, 0) &&
		   (!options->wants_faults || (add_kind(events, options, ROLE_FAULT_START, 0) &&
					       add_kind(events, options, ROLE_FAULT_END, 0)));
	return is_added ? NULL : error_no_memory();
}

/* These give the profile no samples, and a pause does not turn them off. */
static bool is_always_on(enum event_role role)
{
	return role == ROLE_TRACKING || role == ROLE_TRIPWIRE;
}

static bool is_on(const struct perf_events *events, const struct event_kind *kind)
{
	if (is_always_on(kind->role))
		return true;
	if (kind->role == ROLE_SCOUT)
		return !events->is_paused && !events->are_scouts_off;
	if (role_is_touch(kind->role))
		return !events->is_paused &&
		       events->is_preempting == (kind->role == ROLE_TOUCH_PREEMPT);
	enum event_role chosen = events->is_preempting ? ROLE_PREEMPT : ROLE_COPY;
	return !events->is_paused && (!role_samples(kind->role) || kind->role == chosen);
}

static struct error *connect_event(const struct perf_events *events, const struct open_event *event)
{
	const struct cpu_rings *rings = &events->rings->cpus.items[event->cpu_index];
	enum event_role role = events->kinds.items[event->kind].role;
	if (role == ROLE_TRIPWIRE)
		return fcntl(event->fd, F_SETOWN, getpid()) == 0 &&
				       fcntl(event->fd, F_SETFL, O_ASYNC) == 0
			       ? NULL
			       : error_system(errno, "asking a perf event for a signal");
	const struct ring *ring = role == ROLE_TRACKING ? &rings->tracking : &rings->samples;
	return !ring->control || ioctl(event->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0
		       ? NULL
		       : error_system(errno, "directing a perf event to its ring");
}

/* A thread or, if that is 0, all that runs in a cgroup or anywhere. */
struct subject {
	uint32_t tid;
	int cgroup_fd;
};

static struct error *open_event(struct perf_events *events, struct subject subject,
				uint32_t kind_index, uint32_t cpu_index)
{
	const struct cpu_rings *rings = &events->rings->cpus.items[cpu_index];
	struct event_kind kind = events->kinds.items[kind_index];
	if (kind.role == ROLE_TRIPWIRE && rings->samples.control)
		return NULL;
	if (role_samples(kind.role))
		event_attr_move_to(&kind.attr, &events->sampled[kind.event], rings->cpu);
	kind.attr.enable_on_exec &= is_on(events, &kind);
	kind.attr.disabled |= !is_on(events, &kind);
	if (!vec_reserve(&events->open, 1))
		return error_no_memory();
	int fd = subject.tid ? perf_event_open_on(&kind.attr, subject.tid, rings->cpu)
			     : perf_event_open_on_cpu(&kind.attr, subject.cgroup_fd, rings->cpu);
	if (fd < 0 && errno == ENOENT && !subject.tid && subject.cgroup_fd >= 0)
		return error_new(
			ERROR_UNSUPPORTED,
			"that cgroup lacks the perf_event controller; in version 2 it comes with "
			"any other in the root's cgroup.subtree_control");
	if (fd < 0 && !subject.tid)
		return error_system(errno, "following CPU %d", rings->cpu);
	if (fd < 0)
		return process_access_explain(
			error_system(errno, "following thread %u", subject.tid));
	events->open.items[events->open.count++] =
		(struct open_event){.fd = fd, .kind = kind_index, .cpu_index = cpu_index};
	TRY(connect_event(events, vec_last(&events->open)));
	if (is_always_on(kind.role))
		return NULL;
	uint64_t id;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
		return error_system(errno, "asking for the id of a perf event");
	return id_map_set(&events->kinds_by_id, id, kind_index) ? NULL : error_no_memory();
}

static struct error *attach(struct perf_events *events, struct subject subject)
{
	for (uint32_t cpu = 0; cpu < events->rings->cpus.count; cpu++) {
		// Backwards, so that no sample comes before tracking has begun.
		for (uint32_t kind = events->kinds.count; kind-- > 0;) {
			AUTO(error_free) struct error *err = open_event(events, subject, kind, cpu);
			if (err)
				return err->errnum == ESRCH ? NULL : TAKE(err);
		}
	}
	return NULL;
}

struct error *perf_events_attach(struct perf_events *events, uint32_t tid)
{
	return attach(events, (struct subject){.tid = tid});
}

struct error *perf_events_attach_to_cpus(struct perf_events *events, int cgroup_fd)
{
	return attach(events, (struct subject){.cgroup_fd = cgroup_fd});
}

/* On before off: the clocks also report switches, and a repeated one does no harm. */
void perf_events_apply_state(struct perf_events *events)
{
	for (int on = 1; on >= 0; on--)
		vec_each(event, &events->open) {
			const struct event_kind *kind = &events->kinds.items[event->kind];
			if (!is_always_on(kind->role) && is_on(events, kind) == on)
				ioctl(event->fd,
				      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
		}
}

void perf_events_set_scouts(struct perf_events *events, bool are_off)
{
	events->are_scouts_off = are_off;
	vec_each(event, &events->open) {
		const struct event_kind *kind = &events->kinds.items[event->kind];
		if (kind->role == ROLE_SCOUT)
			ioctl(event->fd,
			      is_on(events, kind) ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			      0);
	}
}

void perf_events_find_trips(const struct perf_events *events, bool *tripped)
{
	vec_each(event, &events->open) {
		uint64_t count_ns;
		if (events->kinds.items[event->kind].role == ROLE_TRIPWIRE && event->fd >= 0 &&
		    read(event->fd, &count_ns, sizeof(count_ns)) > 0 && count_ns)
			tripped[event->cpu_index] = true;
	}
}

struct error *perf_events_connect(struct perf_events *events, uint32_t cpu_index)
{
	vec_each(event, &events->open) {
		if (event->cpu_index != cpu_index || event->fd < 0)
			continue;
		if (events->kinds.items[event->kind].role == ROLE_TRIPWIRE)
			close(TAKE_FD(event->fd));
		else
			TRY(connect_event(events, event));
	}
	return NULL;
}

bool perf_events_decode(const struct perf_events *events, struct bytes record,
			struct raw_event *out, enum event_role *role)
{
	uint32_t index = id_map_get(&events->kinds_by_id, decode_sample_id(record));
	const struct event_kind *kind = index == NO_INDEX ? NULL : &events->kinds.items[index];
	if (!decode_record(record, kind ? &kind->attr : &events->fast_attr, out))
		return false;
	out->time += events->clock_offset;
	*role = kind ? kind->role : ROLE_TRACKING;
	if (out->kind == RAW_THROTTLED)
		out->lost.count = events->samples_per_throttle;
	if (out->kind == RAW_SAMPLE && kind)
		out->sample.event = kind->event;
	else if (out->kind == RAW_SAMPLE)
		*role = out->sample.weight == events->probe_attr.sample_period ? ROLE_PROBE
									       : ROLE_FAST;
	return true;
}

struct perf_totals perf_events_read_totals(const struct perf_events *events)
{
	struct perf_totals totals = {0};
	vec_each(event, &events->open) {
		const struct event_kind *kind = &events->kinds.items[event->kind];
		struct sample_reading one = {0};
		if (role_samples(kind->role) && read(event->fd, &one, sizeof(one)) > 0) {
			totals.running_ns += kind->event ? 0 : one.running_ns;
			totals.lost += one.lost;
		}
	}
	return totals;
}
