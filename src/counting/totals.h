/* The totals that end a run of counting. */
#pragma once

#include "events/count_rows.h"

/* Adds a total of each event and of each figure of usage. `counters` says what is unavailable. */
MUST_USE struct error *totals_store(struct profile *profile, const struct event_list *events,
				    const struct counters *counters, const struct reading *readings,
				    const uint64_t usage[static USAGE_KINDS]);
