/* The names that are the same on every machine: perf's generic events and PAPI's presets. */
#pragma once

#include "events/event.h"

struct generic_event {
	const char *name, *alias, *description;
	uint32_t type;
	uint64_t config;
};

/* One way to count a preset with native events. It holds on a CPU that has them all. */
struct native_recipe {
	struct {
		uint32_t weight;
		const char *name, *joined; // two unit masks of one event can share a counter
	} terms[EVENT_MAX_TERMS];
};

struct preset_event {
	const char *name, *description;
	const char *generic[2];		     // its value is their sum
	bool is_intel_only;		     // elsewhere those mean something else
	const struct native_recipe *recipes; // or NULL; ends with an empty one
};

/* Both end with a NULL name. */
extern const struct generic_event generic_events[];
extern const struct preset_event preset_events[];

/* In either letter case; NULL if there is none. */
const struct generic_event *generic_event_find(const char *name);
const struct preset_event *preset_event_find(const char *name);
