/* How counts lie in a profile, for those who write them and those who read them.
 *
 * A run's facts hold what its formulas need, so that it reports alike on any machine: the machine's
 * constants under their own names, and the user's metrics. */
#pragma once

#include "events/counters.h"
#include "events/metrics.h"
#include "events/usage.h"
#include "profile/profile.h"

#define FACT_METRIC "metric" // a line for metric_table_parse()
#define FACT_REPEAT "repeat" // which of a command's repeats the run is, from 0

/* Appends a run that starts now, and its first process, with this process's rank and job. The
 * functions below add to the last run. */
MUST_USE struct error *count_rows_begin_run(struct profile *profile, const char *command,
					    uint32_t pid, const char *name);

/* Appends a process that is like `parent`, a row of the last run, but for its id and start. */
MUST_USE struct error *count_rows_add_process(struct profile *profile, uint32_t parent,
					      uint32_t pid, uint64_t start_time);

/* Gives an empty profile the events of the list, in order, and then those of usage.h. */
MUST_USE struct error *count_rows_add_events(struct profile *profile,
					     const struct event_list *events,
					     const struct counters *counters);

static inline uint32_t count_rows_usage_event(const struct profile *profile, enum usage_kind kind)
{
	return profile->events.count - USAGE_KINDS + kind;
}

/* `thread` is NO_INDEX for a total, and `unavailable` NULL if the reading holds. */
MUST_USE struct error *count_rows_add(struct profile *profile, uint32_t thread, uint32_t event,
				      struct reading reading, const char *unavailable);

MUST_USE struct error *count_rows_add_fact(struct profile *profile, const char *key,
					   const char *value);
MUST_USE PRINTF_LIKE(3, 4) struct error *count_rows_add_note(struct profile *profile,
							     const char *reason, const char *format,
							     ...);

/* Keeps the metrics that are not built in. */
MUST_USE struct error *count_rows_add_metrics(struct profile *profile,
					      const struct metric_table *table);

/* Adds those that the profile kept to the table. */
MUST_USE struct error *count_rows_read_metrics(const struct profile *profile,
					       struct metric_table *table);

/* Writes the whole profile. `name` is for errors. */
MUST_USE struct error *count_rows_save(struct profile *profile, int fd, const char *name);

/* Whether it holds counts, and nothing was sampled. */
bool profile_is_counts(const struct profile *profile);
