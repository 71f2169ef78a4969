#include "analysis/summary/summary.h"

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
