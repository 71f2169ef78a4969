/* What psrun and libpshwpc are to measure, and how to write it: the variables, and the XML
 * configuration that one of them names. */
#pragma once

#include "base/bytes.h"
#include "events/event.h"

/* NULL or 0 for what was not given. */
struct ps_settings {
	const char *config, *domain, *format, *prefix, *annotation;
	uint64_t threshold;
	bool is_stock_config; // never look for it in the current folder
};

/* Fills what is unset from PS_HWPC_CONFIG and its like, and checks the values. */
MUST_USE struct error *ps_settings_complete(struct ps_settings *settings);

bool ps_settings_want_text(const struct ps_settings *settings);

/* PS_DEBUG, from 0 to 3. */
unsigned ps_debug_level(void);

struct ps_config {
	const char *path, *class;
	enum event_domain domain;
	struct event_list events;
	VEC(const char *) names; // of the events, as the file has them
	bool is_profile;	 // it then has one event: task-clock, if a timer was named
	bool is_wall;		 // that timer was ITIMER_REAL
	uint64_t period;	 // in the event's own unit
	struct arena text;
};

/* `out` must be zeroed. A bare name that is no file here can be one of the stock configurations. */
MUST_USE struct error *ps_config_load(const struct ps_settings *settings, struct ps_config *out);

/* The same from the bytes of a file. */
MUST_USE struct error *ps_config_parse(struct bytes file, const char *path,
				       const struct ps_settings *settings, struct ps_config *out);

void ps_config_fini(struct ps_config *config);
