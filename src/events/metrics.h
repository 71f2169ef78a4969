/* Derived metrics: a table of formulas, to which users add lines of the form
 *
 *	NAME [UNIT] = FORMULA  # DESCRIPTION
 *
 * A formula (see formula.h) names events, the figures of usage.h, and the machine's cpus, cpu-mhz
 * and cache-line-bytes. Times are in seconds. */
#pragma once

#include "base/bytes.h"
#include "events/event.h"

enum { METRICS_MAX = 1000 };

struct metric {
	const char *name, *unit, *formula, *description; // never NULL
	bool is_built_in;
	bool is_asked_for; // it is shown even if one of its events was never counted
};

/* Zeroed, it is empty. */
struct metric_table {
	VEC(struct metric) metrics;
	struct arena text;
};

void metric_table_fini(struct metric_table *table);

MUST_USE struct error *metric_table_add_built_in(struct metric_table *table);

/* A metric replaces an earlier one of its name. Errors begin with `source` and the line. */
MUST_USE struct error *metric_table_parse(struct metric_table *table, struct bytes text,
					  const char *source);

/* The same for a file that the user has named. Unless `events` is NULL, it gains those that the
 * file's metrics need. */
MUST_USE struct error *metric_table_read(struct metric_table *table, const char *path,
					 enum event_domain domain, struct event_list *events);

/* Reads sonde/metrics in the user's configuration folder, if it is there. */
MUST_USE struct error *metric_table_read_own(struct metric_table *table);

/* An unknown name gives ERROR_NOT_FOUND, with the nearest ones. */
MUST_USE struct error *metric_table_find(const struct metric_table *table, const char *name,
					 const struct metric **out);

/* Appends the events that the metric needs and the list lacks. */
MUST_USE struct error *metric_add_events(const struct metric *metric, enum event_domain domain,
					 struct event_list *events);
