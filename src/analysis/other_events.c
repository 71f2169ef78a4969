#include "analysis/other_events.h"

#include "base/io/buffer.h"

struct error *other_events_describe(struct profile *profile, uint32_t shown, profile_string *out)
{
	*out = 0;
	if (profile->events.count < 2)
		return NULL;
	AUTO(free) bool *has_samples = calloc(profile->events.count, sizeof(bool));
	if (!has_samples)
		return error_no_memory();
	vec_each(total, &profile->totals)
		has_samples[total->activity.event] = true;
	SCOPED(buffer_fini) struct buffer text = {0};
	for (uint32_t i = 0; i < profile->events.count; i++) {
		if (i == shown || !has_samples[i])
			continue;
		buffer_put_text(&text, text.size ? ", " : "other events have samples too: ");
		buffer_put_text(&text, profile_text(profile, profile->events.items[i].name));
	}
	return buffer_text(&text) ? profile_intern_string(profile, buffer_text(&text), out)
				  : error_no_memory();
}
