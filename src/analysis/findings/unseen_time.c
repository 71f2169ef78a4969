/* No finding, but a hint: time that the recording cannot explain, and the option that would. */
#include "analysis/findings/finding.h"
#include "analysis/parallel/job_notes.h"
#include "base/text/figure.h"

/* The idleness of OpenMP's threads is worked out without being seen. */
static uint64_t time_asleep(const struct findings *findings)
{
	const struct run_time *time = findings->time;
	uint64_t lived = 0, seen = 0, most = 0;
	for (uint32_t i = 0; i < time->view->profile->threads.count; i++)
		most = MAX(most, time->threads[i].total);
	if (findings->regions->largest_team > 1) {
		uint64_t known = most;
		vec_each(region, &findings->regions->list)
			known += region->imbalance;
		return time->elapsed - MIN(known, time->elapsed);
	}
	for (uint32_t i = 0; i < time->view->profile->threads.count; i++) {
		struct life life = run_time_life(time, i);
		if (time->threads[i].total >= most / 4) {
			lived += life.end - life.start;
			seen += time->threads[i].total;
		}
	}
	return (uint64_t)((1 - MIN(share_of(seen, lived), 1)) * (double)time->elapsed);
}

struct error *find_unseen_time(struct findings *findings)
{
	const struct run_time *time = findings->time;
	AUTO(free) char *incomplete = NULL;
	TRY(job_why_incomplete(time->view->profile, &incomplete));
	if (incomplete)
		TRY(findings_hint(findings, FINDING_TEXT(findings, "%s", incomplete)));
	if (time->has_waits || !time->whole || time->view->is_filtered ||
	    !time->view->profile->runs.items[0].duration_ns)
		return NULL;
	uint64_t asleep = time_asleep(findings);
	if (!finding_matters(findings, asleep / 3))
		return NULL;
	return findings_hint(
		findings,
		FINDING_TEXT(
			findings,
			"the working threads slept for %s of the run, which was not recorded; add --wall to see the waits for I/O and locks",
			figure_percent(share_of(asleep, time->elapsed)).text));
}
