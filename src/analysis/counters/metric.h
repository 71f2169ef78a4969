/* A metric, worked out from the figures of one scope in one repeat. */
#pragma once

#include "analysis/counters/counter_totals.h"

struct metric_inputs {
	const struct counter_figure *figures; // one for each event; those not counted have no name
	uint32_t figure_count;
	const double *constants; // as in machine_constants; NaN if unknown
	struct arena *text;	 // for reasons
};

/* Leaves out->name NULL if the metric does not apply, because its events were not asked for. */
MUST_USE struct error *counter_metric(const struct metric *metric,
				      const struct metric_inputs *inputs,
				      struct counter_figure *out);
