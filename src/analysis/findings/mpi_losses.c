/* Ranks that wait in MPI for a late one, and calls that are slow for all of them. */
#include "analysis/findings/finding.h"
#include "base/text/figure.h"
#include "base/text/text.h"

static bool has_same_cause(const struct findings *findings, const struct mpi_site *a,
			   const struct mpi_site *b)
{
	return a->late_rank == b->late_rank &&
	       locations_share_function(findings->time->view->profile, a->late_in, b->late_in);
}

/* The waits for one piece of work can be at several sites. The costliest speaks for them. */
static struct error *add_late_rank(struct findings *findings, const struct mpi_site *site)
{
	uint64_t lost = 0;
	vec_each(other, &findings->mpi->list) {
		if (other->late_rank == NO_INDEX || !has_same_cause(findings, site, other))
			continue;
		if (other < site)
			return NULL;
		lost += other->lost;
	}
	const char *text = FINDING_TEXT(
		findings,
		"rank %u works here for %s more than the average rank, and the others wait for it in %s, called by %s",
		site->late_rank, figure_ns(site->excess).text,
		finding_function(findings, site->call), finding_function(findings, site->location));
	return findings_add(
		findings,
		(struct finding){.kind = FINDING_IMBALANCE,
				 .stake = MIN(lost, site->excess),
				 .location = site->late_in,
				 .caller = NO_INDEX,
				 .text = text,
				 .advice = "Divide this work more evenly among the ranks.",
				 .options = "--by rank"});
}

static struct error *add_communication(struct findings *findings, const struct mpi_site *site)
{
	const char *call = finding_function(findings, site->call);
	// Every program has some, and every start takes a moment.
	if (!finding_matters(findings, site->least / 3) || findings->mpi->ranks < 2 ||
	    text_starts_with_any(call, ANY_OF("MPI_Init", "MPI_Finalize")) ||
	    findings->time->in_kind[TIME_CPU_WAIT] > findings->time->whole / 10)
		return NULL;
	const char *text = FINDING_TEXT(findings, "every rank spends at least %s in %s here",
					figure_ns(site->least).text, call);
	return findings_add(
		findings,
		(struct finding){
			.kind = FINDING_COMMUNICATION,
			.stake = site->least,
			.location = site->location,
			.caller = NO_INDEX,
			.text = text,
			.advice =
				"Send fewer and larger messages, overlap them with work, or check whether the slowest rank changes from step to step.",
			.options = "--tree"});
}

struct error *find_mpi_losses(struct findings *findings)
{
	vec_each(site, &findings->mpi->list) {
		if (site->late_rank != NO_INDEX)
			TRY(add_late_rank(findings, site));
		TRY(add_communication(findings, site));
	}
	return NULL;
}
