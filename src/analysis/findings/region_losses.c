/* OpenMP regions whose threads wait for the slowest, or spend their time in the runtime. */
#include "analysis/findings/finding.h"
#include "base/text/figure.h"

/* `stake` is more than the region's own if it speaks for all. */
static struct error *add_imbalance(struct findings *findings, const struct region_loss *region,
				   uint64_t stake)
{
	// Otherwise the slowest thread is another each time.
	bool has_one_slowest = region->most_work - region->mean_work > region->imbalance / 2;
	const char *text =
		has_one_slowest
			? FINDING_TEXT(
				  findings,
				  "the busiest thread of this OpenMP region works for %s, and the average one for %s",
				  figure_ns(region->most_work).text,
				  figure_ns(region->mean_work).text)
			: FINDING_TEXT(
				  findings,
				  "the threads of this OpenMP region wait at its barriers for %s of its %s",
				  figure_ns(region->imbalance).text,
				  figure_ns(region->elapsed).text);
	bool has_one_worker = region->mean_work * findings->regions->largest_team <
			      region->most_work + region->most_work / 50;
	if (text && stake > region->imbalance)
		text = FINDING_TEXT(
			findings,
			"%s; that is the largest loss of %u regions, which are counted together",
			text, findings->regions->list.count);
	return findings_add(
		findings,
		(struct finding){
			.kind = FINDING_IMBALANCE,
			.stake = stake,
			.location = region->place.location,
			.caller = region->place.caller,
			.text = text,
			.advice =
				has_one_worker
					? "One thread does it all, as in a single or master block: share it among the team."
					: "Share the work out more evenly, as schedule(dynamic) or schedule(guided) does.",
			.options = "--across threads"});
}

static struct error *add_overhead(struct findings *findings, const struct region_loss *region)
{
	const char *text = FINDING_TEXT(
		findings, "OpenMP takes %s of this region's %s to start teams and hand out work",
		figure_ns(region->overhead).text, figure_ns(region->elapsed).text);
	return findings_add(
		findings,
		(struct finding){.kind = FINDING_OPENMP_OVERHEAD,
				 .stake = region->overhead,
				 .location = region->place.location,
				 .caller = region->place.caller,
				 .text = text,
				 .advice = "Make fewer and larger tasks, chunks or regions.",
				 .options = "--bottom-up"});
}

struct error *find_region_losses(struct findings *findings)
{
	const struct region_loss *worst = findings->regions->list.items;
	uint64_t all = 0;
	vec_each(region, &findings->regions->list) {
		all += region->imbalance;
		worst = region->imbalance > worst->imbalance ? region : worst;
		if (finding_matters(findings, region->imbalance))
			TRY(add_imbalance(findings, region, region->imbalance));
		if (finding_matters(findings, region->overhead))
			TRY(add_overhead(findings, region));
	}
	return worst && !finding_matters(findings, worst->imbalance) &&
			       finding_matters(findings, all / 2)
		       ? add_imbalance(findings, worst, all)
		       : NULL;
}
