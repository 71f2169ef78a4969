/* The counters behind a generic hardware event or a preset, on one kind of core. */
#pragma once

#include "events/event.h"
#include "events/recipes.h"

struct known_terms {
	struct event_term terms[RECIPE_MAX_TERMS];
	uint32_t count;
	const char *unavailable; // why there are none
};

/* `name` is in the usual letter case. */
struct known_terms known_terms_on(const char *name, const struct core_kind *kind);
