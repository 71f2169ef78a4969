#include "events/usage.h"

#include <strings.h>

const struct usage_name usage_names[USAGE_KINDS] = {
	[USAGE_WALL_TIME] = {"wall-time", PROFILE_UNIT_NANOSECONDS},
	[USAGE_CPU_TIME] = {"cpu-time", PROFILE_UNIT_NANOSECONDS},
	[USAGE_USER_TIME] = {"user-time", PROFILE_UNIT_NANOSECONDS},
	[USAGE_SYSTEM_TIME] = {"system-time", PROFILE_UNIT_NANOSECONDS},
	[USAGE_PEAK_MEMORY] = {"peak-memory", PROFILE_UNIT_BYTES},
	[USAGE_MINOR_FAULTS] = {"minor-page-faults", PROFILE_UNIT_EVENTS},
	[USAGE_MAJOR_FAULTS] = {"major-page-faults", PROFILE_UNIT_EVENTS},
	[USAGE_VOLUNTARY_SWITCHES] = {"voluntary-switches", PROFILE_UNIT_EVENTS},
	[USAGE_INVOLUNTARY_SWITCHES] = {"involuntary-switches", PROFILE_UNIT_EVENTS},
};

enum usage_kind usage_kind_of(const char *name)
{
	enum usage_kind kind = 0;
	while (kind < USAGE_KINDS && strcasecmp(usage_names[kind].name, name) != 0)
		kind++;
	return kind;
}
