/* What the kernel accounts for every process, with or without perf_event. A profile holds these as
 * counts of events with the names below. */
#pragma once

#include "profile/rows.h"

enum usage_kind {
	USAGE_WALL_TIME,
	USAGE_CPU_TIME,
	USAGE_USER_TIME,
	USAGE_SYSTEM_TIME,
	USAGE_PEAK_MEMORY, // the resident size of the largest process
	USAGE_MINOR_FAULTS,
	USAGE_MAJOR_FAULTS,
	USAGE_VOLUNTARY_SWITCHES,
	USAGE_INVOLUNTARY_SWITCHES,
	USAGE_KINDS,
};

struct usage_name {
	const char *name;
	enum profile_unit unit;
};

extern const struct usage_name usage_names[USAGE_KINDS];

/* USAGE_KINDS for any other name. */
enum usage_kind usage_kind_of(const char *name);
