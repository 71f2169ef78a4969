/* The filters that need a sample's time, --time and --region. They work on the stream of samples,
 * before it becomes totals. */
#pragma once

#include "analysis/filter/filter.h"
#include "profile/profile.h"

struct region_visit {
	uint32_t thread;
	uint64_t begin, end;
};

struct window {
	bool is_open_wide; // it keeps everything
	uint64_t from, to; // since the start of the run
	const char *region;
	VEC(struct region_visit) visits; // by thread, then by time
	VEC(uint64_t) origins;		 // by thread: the start of its run
};

/* Borrows from the filter. */
struct error *window_init(struct window *window, const struct filter *filter);
void window_fini(struct window *window);

/* Makes it ready for the samples of one profile. Until then it owns nothing, and can be copied. */
struct error *window_bind(struct window *window, const struct profile *profile);

/* Fails if no thread entered the region. */
struct error *window_check_region(const char *region, const struct profile *profile);

/* Whether the sample is inside. A wait that is partly inside is shortened to that part. */
bool window_keeps(const struct window *window, struct profile_sample *sample);
