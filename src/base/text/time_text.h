/* Lengths of time and times of day, as people type and read them. Those of day are local. */
#pragma once

#include <stdbool.h>

#include "base/text/figure.h"

/* Both skip blanks on either side and return the rest, or `text` itself if it has no such time. */

/* "1.5", "1.5s", "1500ms", "5m", "1h 30min" or "2d". A bare number is of seconds. */
const char *time_text_read_length(const char *text, uint64_t *ns);

struct clock_time {
	struct tm fields;
	bool is_set, has_date;
};

/* "14:05" or "14:05:30", perhaps after a date as in "2026-03-01 14:05". */
const char *time_text_read_clock(const char *text, struct clock_time *out);

/* In Unix nanoseconds. One without a date is taken `days_later` than the day of `unix_ns`. */
uint64_t clock_time_near(const struct clock_time *time, uint64_t unix_ns, int days_later);

/* "1.5-3", in seconds, as --time takes it. */
struct figure figure_span(uint64_t from_ns, uint64_t to_ns);

struct figure figure_date(uint64_t unix_ns);	    // "2026-03-01 14:05:30 CET"
struct figure figure_utc(uint64_t unix_ns);	    // "2026-03-01T13:05:30.250Z", for programs
struct figure figure_time_of_day(uint64_t unix_ns); // "14:05:30"
