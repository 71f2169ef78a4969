/* What the copy sampler asks of the kernel. Each begins with what every kernel gives an ordinary
 * user, and adds what this one allows. */
#pragma once

#include "sampling/perf/copy_sampler.h"

/* For processes, threads and mappings. */
struct perf_event_attr sample_attr_tracking(const struct copy_options *options);

/* For one of the options' events or, if there are none, for cpu-clock. Reading it gives a struct
 * sample_reading. */
struct perf_event_attr sample_attr_sampling(const struct copy_options *options, uint32_t index,
					    uint32_t copy_bytes);

struct sample_reading {
	uint64_t value, running_ns;
	uint64_t lost; // from Linux 6.0
};
