/* How psrun and libpshwpc record for a PerfSuite configuration. */
#pragma once

#include "base/clock.h"
#include "perfsuite/config.h"
#include "sampling/options.h"

/* Its event and period, and nothing else. */
static inline struct record_options ps_config_record_options(const struct ps_config *config)
{
	return (struct record_options){
		.events = &config->events,
		.period_ns =
			event_is_clock(config->events.events.items) ? config->period : NS_PER_MS,
		.event_period = config->period,
		.wall = config->is_wall,
	};
}
