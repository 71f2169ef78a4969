/* What --time and --last take: lengths, times of day and dates. */
#include <assert.h>

#include "analysis/filter/window.h"
#include "base/clock.h"
#include "entry.h"

static void use(struct filter filter)
{
	struct profile_run run = {.start_time = NS_PER_SECOND,
				  .start_unix_ns = 1800000000 * NS_PER_SECOND,
				  .duration_ns = 100000 * NS_PER_SECOND};
	struct profile profile = {.runs = {.items = &run, .count = 1}};
	struct window window;
	struct time_span span = {0};
	error_free(window_init(&window, &filter) ?: window_span(&window, &profile, &span));
	assert(span.from <= span.to && span.to <= run.duration_ns);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(free) char *text = strndup((const char *)data, size);
	use((struct filter){.time = text});
	use((struct filter){.last = text});
	return 0;
}
