#include "analysis/timeline/sample_source.h"

#include "base/containers/huge_pages.h"

uint64_t *sample_source_origins(const struct profile *profile)
{
	uint64_t *origins = huge_pages_calloc(profile->threads.count, sizeof(*origins));
	for (uint32_t i = 0; origins && i < profile->threads.count; i++) {
		uint32_t run = profile->processes.items[profile->threads.items[i].process].run;
		origins[i] = profile->runs.items[run].start_time;
	}
	return origins;
}

uint64_t round_step(uint64_t length, uint64_t most_steps)
{
	uint64_t least = length / most_steps + (length % most_steps != 0), power = 1;
	while (5 * power < least && power < UINT64_MAX / 50)
		power *= 10;
	return least <= power ? power : least <= 2 * power ? 2 * power : MAX(5 * power, least);
}

void time_bins_add(struct time_bins bins, uint64_t *weights, size_t stride, bool is_wait,
		   uint64_t end, uint64_t weight)
{
	end = clock_excess(end, bins.from);
	uint64_t bin = MIN((end - (is_wait && end)) / bins.width, bins.count - 1);
	for (; is_wait && bin && weight > end - bin * bins.width; bin--) {
		uint64_t part = end - bin * bins.width;
		weights[bin * stride] += part;
		weight -= part;
		end -= part;
	}
	weights[bin * stride] += weight;
}
