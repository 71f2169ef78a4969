/* The perf events that follow a program: one of each kind for every CPU, which all its threads and
 * children inherit. Inherited events can later be switched on and off, but not added to or given
 * another period. So a sampled event is there once for each way of sampling it, and only one of
 * those is on. */
#pragma once

#include "base/containers/id_map.h"
#include "events/event.h"
#include "recorder/raw_event.h"
#include "sampling/options.h"
#include "sampling/perf/ring_set.h"

struct perf_options {
	const struct event *events; // as in sampled_events.h
	uint32_t event_count;
	enum sampler_choice sampler; // SAMPLER_STOP is as SAMPLER_AUTO
	uint64_t period_ns;
	uint64_t event_period; // as in record_options
	bool wants_switches, wants_faults;
	bool wants_touches;  // their samples are of the event after the last
	bool starts_at_exec; // and not when a thread is attached
	bool starts_paused;
	bool is_on_cpus;     // and not on threads: see whole_system.h
	bool is_in_program;  // so we may have no signals, and no further threads
	uint32_t neighbours; // other recorders on this node, which need locked memory too
};

enum event_role {
	ROLE_TRACKING,	  // of processes, threads and mappings
	ROLE_COPY,	  // fills a ring quietly
	ROLE_PREEMPT,	  // wakes the CPU's reader for each sample: see preempt.h
	ROLE_FAULT_START, // see kernel/fault_time.h
	ROLE_FAULT_END,
	ROLE_TOUCH, // page faults, for memory/first_touch.h
	ROLE_TOUCH_PREEMPT,
	ROLE_SCOUT,    // for huge pages: see scouts.h
	ROLE_PROBE,    // a breakpoint, opened on one thread when needed: see kernel/call_probe.h
	ROLE_FAST,     // a clock for short tasks, opened likewise: see short_tasks.h
	ROLE_TRIPWIRE, // sends us SIGNAL_FROM_DESCRIPTOR when the program runs on a CPU without
		       // rings
};

static inline bool role_samples(enum event_role role)
{
	return role == ROLE_COPY || role == ROLE_PREEMPT || role == ROLE_FAST;
}

static inline bool role_is_touch(enum event_role role)
{
	return role == ROLE_TOUCH || role == ROLE_TOUCH_PREEMPT || role == ROLE_SCOUT;
}

struct event_kind {
	enum event_role role;
	uint32_t event; // of the profile, if it is sampled
	struct perf_event_attr attr;
};

struct open_event {
	int fd; // -1 for a tripwire that has served
	uint32_t kind, cpu_index;
};

struct perf_events {
	const struct ring_set *rings;
	const struct event *sampled; // those of the options, which outlive this
	VEC(struct event_kind) kinds;
	struct perf_event_attr probe_attr, fast_attr; // their samples have one layout
	VEC(struct open_event) open;
	struct id_map kinds_by_id;
	bool is_paused;
	bool are_scouts_off;
	atomic_bool is_preempting; // the readers look at it too
	uint64_t clock_offset; // of our time namespace, which the kernel leaves out of its records
	uint64_t samples_per_throttle;
};

/* Of zeroed events. The rings must be planned, and outlive them. */
MUST_USE struct error *perf_events_init(struct perf_events *events,
					const struct perf_options *options,
					const struct ring_set *rings);
void perf_events_fini(struct perf_events *events);

/* Follows a thread, and whatever it starts from now on. One that is gone is no error. Not while
 * readers run. */
MUST_USE struct error *perf_events_attach(struct perf_events *events, uint32_t tid);

/* The same for all CPUs, with `is_on_cpus`. `cgroup_fd` may be -1. */
MUST_USE struct error *perf_events_attach_to_cpus(struct perf_events *events, int cgroup_fd);

/* Switches on what fits `is_paused` and `is_preempting`, and the rest off. */
void perf_events_apply_state(struct perf_events *events);

/* The same for the scouts alone. */
void perf_events_set_scouts(struct perf_events *events, bool are_off);

/* Sets a flag for each CPU of the ring set on which the program has run without rings. */
void perf_events_find_trips(const struct perf_events *events, bool *tripped);

/* Directs a CPU's events to the rings that it has just been given, if any, and ends its tripwire.
 */
MUST_USE struct error *perf_events_connect(struct perf_events *events, uint32_t cpu_index);

/* Safe on any thread. The event borrows from the record, which is aligned. *role is set for a
 * sample. False for a record of no interest. */
bool perf_events_decode(const struct perf_events *events, struct bytes record,
			struct raw_event *out, enum event_role *role);

struct perf_totals {
	uint64_t running_ns; // of event 0
	uint64_t lost;	     // of all; from Linux 6.0
};

struct perf_totals perf_events_read_totals(const struct perf_events *events);
