/* The filters that need a sample's time: --time, --last and --region. They work on the stream of
 * samples, before it becomes totals. */
#pragma once

#include "analysis/filter/filter.h"
#include "analysis/filter/whole_runs.h"
#include "base/text/time_text.h"

struct region_visit {
	uint32_t thread;
	uint64_t begin, end;
};

struct run_window {
	uint64_t origin; // the start of the run, on its own clock
	struct time_span span;
};

struct window {
	bool is_open_wide; // it keeps everything
	struct time_span span;
	struct clock_time from_clock, to_clock;
	uint64_t last_ns;
	const char *region;
	const struct whole_runs *whole_runs; // the caller's to set, or NULL

	VEC(struct region_visit) visits; // by thread, then by time
	VEC(struct run_window) of_thread;
};

/* Borrows from the filter. */
struct error *window_init(struct window *window, const struct filter *filter);
void window_fini(struct window *window);

/* The value of --last. */
struct error *window_read_last(const char *text, uint64_t *ns);

/* Makes it ready for the samples of one profile. Until then it owns nothing, and can be copied. */
struct error *window_bind(struct window *window, const struct profile *profile);

/* What it lets through of all the profile's runs, up to their ends. */
struct error *window_span(const struct window *window, const struct profile *profile,
			  struct time_span *out);

/* Fails if no thread entered the region. */
struct error *window_check_region(const char *region, const struct profile *profile);

/* Whether the sample is inside. A wait that is partly inside is shortened to that part. */
bool window_keeps(const struct window *window, struct profile_sample *sample);
