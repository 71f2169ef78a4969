/* Which of the profile's events each of perf's goes to. On a hybrid processor perf opens an event
 * once for each kind of core, as cpu_atom/cycles/ and cpu_core/cycles/. Either alone would pass for
 * the whole program, so they become one, cycles. */
#pragma once

#include "import/conversion.h"

struct perf_event_row {
	profile_string pmu;
	profile_string joined_name; // 0 unless it is of one kind of core
	uint16_t row;
	bool is_joined;
};

/* In perf's order. */
typedef VEC(struct perf_event_row) perf_event_rows;

/* Appends perf's next event, and gives the profile one unless it joins an earlier. */
MUST_USE struct error *perf_event_rows_add(perf_event_rows *rows, struct import *import,
					   struct bytes name, enum profile_unit unit);
