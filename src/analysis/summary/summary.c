#include "analysis/summary/summary.h"

#include "base/containers/huge_pages.h"

static struct error *find_hottest(struct summary *summary, const struct profile *profile)
{
	AUTO(free)
	uint64_t *weights = huge_pages_calloc(profile->functions.count, sizeof(*weights));
	if (!weights)
		return error_no_memory();
	vec_each(total, &profile->totals) {
		uint32_t own = summary->time.own[total->activity.stack];
		if (own == NO_INDEX)
			continue;
		uint32_t function = profile->locations.items[own].function;
		weights[function] += total->weight;
		if (weights[function] > summary->hottest_weight) {
			summary->hottest_weight = weights[function];
			summary->hottest = own;
		}
	}
	return NULL;
}

struct error *summary_init(struct summary *summary, const struct view *view)
{
	TRY(run_time_init(&summary->time, view));
	TRY(find_hottest(summary, view->profile));
	TRY(regions_init(&summary->regions, &summary->time));
	TRY(mpi_sites_init(&summary->mpi, &summary->time));
	TRY(wait_sites_find(view, &summary->waits));
	TRY(resident_init(&summary->memory, view));
	summary->findings = (struct findings){.time = &summary->time,
					      .regions = &summary->regions,
					      .mpi = &summary->mpi,
					      .waits = &summary->waits};
	return findings_search(&summary->findings);
}

void summary_fini(struct summary *summary)
{
	findings_fini(&summary->findings);
	resident_fini(&summary->memory);
	wait_sites_fini(&summary->waits);
	mpi_sites_fini(&summary->mpi);
	regions_fini(&summary->regions);
	run_time_fini(&summary->time);
}
