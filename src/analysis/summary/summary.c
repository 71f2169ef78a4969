#include "analysis/summary/summary.h"

static struct error *find_hottest(struct summary *summary)
{
	const struct run_time *time = &summary->time;
	// In a run that mostly sleeps it would explain nothing.
	if (time->has_waits && time->all_asleep > time->elapsed / 2)
		return NULL;
	SCOPED(places_fini) struct places places = {.time = time, .skips_waits = true};
	TRY(places_choose(&places, ~0U));
	TRY(places_sum(&places));
	if (places.list.count)
		summary->hottest = places.list.items[0];
	return NULL;
}

struct error *summary_init(struct summary *summary, const struct view *view)
{
	TRY(run_time_init(&summary->time, view));
	TRY(regions_init(&summary->regions, &summary->time));
	TRY(mpi_sites_init(&summary->mpi, &summary->time));
	TRY(wait_sites_find(view, &summary->waits));
	TRY(resident_init(&summary->memory, view));
	summary->findings = (struct findings){.time = &summary->time,
					      .regions = &summary->regions,
					      .mpi = &summary->mpi,
					      .waits = &summary->waits};
	TRY(findings_search(&summary->findings));
	return summary->findings.list.count ? NULL : find_hottest(summary);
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
