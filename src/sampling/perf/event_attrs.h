/* What we ask of the kernel for each kind of event. Each begins with what every kernel gives an
 * ordinary user, and adds what this one allows. */
#pragma once

#include "sampling/perf/perf_events.h"

/* `event` and `copy_bytes` matter only to a role that samples. */
struct perf_event_attr event_attrs_for(const struct perf_options *options, enum event_role role,
				       uint32_t event, uint32_t copy_bytes);

/* What reading such an event gives. */
struct sample_reading {
	uint64_t value, running_ns;
	uint64_t lost; // from Linux 6.0
};
