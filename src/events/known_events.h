/* The names that are the same on every machine: perf's generic events and PAPI's presets. */
#pragma once

#include "events/event.h"

struct generic_event {
	const char *name, *alias, *description;
	uint32_t type;
	uint64_t config;
};

struct preset_event {
	const char *name, *description;
	const char *generic; // the same event, where recipes.h has none; or NULL
};

/* Both end with a NULL name. */
extern const struct generic_event generic_events[];
extern const struct preset_event preset_events[];

/* In either letter case; NULL if there is none. */
const struct generic_event *generic_event_find(const char *name);
const struct preset_event *preset_event_find(const char *name);

/* The generic event of that name, or that which a preset of that name is the same as; or NULL. */
const struct generic_event *generic_event_of(const char *name);

static inline struct event_term generic_event_term(const struct generic_event *event)
{
	return (struct event_term){.config = event->config, .type = event->type, .weight = 1};
}
