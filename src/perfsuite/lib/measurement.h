/* What one thread measures between ps_hwpc_start and ps_hwpc_stop. All calls but measurement_free
 * are made on that thread. */
#pragma once

#include "events/counters.h"
#include "perfsuite/lib/self_sampler.h"

enum { WALL_CLOCK, USER_CLOCK, SYSTEM_CLOCK, CLOCKS };

struct interval_sums {
	uint64_t ns[CLOCKS];
	struct reading readings[EVENT_LIST_MAX];
};

struct measurement {
	const struct ps_config *config;
	struct self_sampler *sampler; // the process's, for a profile
	struct counters *counters;    // otherwise
	uint32_t tid, number;
	enum { STOPPED, RUNNING, SUSPENDED } state;
	time_t began;
	struct interval_sums at_resume, sum;
};

/* `sampler` is NULL for counting. It and the configuration must outlive the result. */
MUST_USE struct error *measurement_new(const struct ps_config *config, struct self_sampler *sampler,
				       struct measurement **out);
void measurement_free(struct measurement *measurement);

/* Each changes `state`, and wants it not to be so already. */
MUST_USE struct error *measurement_resume(struct measurement *measurement);
MUST_USE struct error *measurement_suspend(struct measurement *measurement);

/* It must not be running. */
void measurement_clear(struct measurement *measurement);

/* For counting: a value for each event, and -1 for one that has none. */
MUST_USE struct error *measurement_read(struct measurement *measurement, long long *values);

/* It must not be running. With `is_one_of_many` the file is named after the thread too. */
MUST_USE struct error *measurement_save(const struct measurement *measurement, const char *prefix,
					bool is_one_of_many);
