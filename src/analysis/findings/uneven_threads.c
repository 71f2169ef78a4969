/* Threads that were started side by side for the same function, of which one is busy for nearly the
 * whole run while the others end early or wait. */
#include "analysis/findings/finding.h"
#include "analysis/view_totals.h"
#include "base/containers/huge_pages.h"
#include "base/text/figure.h"

static uint32_t busiest_thread(const struct run_time *time)
{
	uint32_t busiest = 0;
	for (uint32_t i = 1; i < time->view->profile->threads.count; i++)
		busiest = time->threads[i].working > time->threads[busiest].working ? i : busiest;
	return busiest;
}

/* Charges each stack's work to its outermost place in the user's code. `entries` is scratch. */
static void charge_entries(const struct run_time *time, uint32_t *entries, uint32_t *charged)
{
	const struct profile *profile = time->view->profile;
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		uint32_t parent = profile->stacks.items[i].parent;
		entries[i] = parent == NO_INDEX || entries[parent] == NO_INDEX ? time->own[i]
									       : entries[parent];
		charged[i] = run_time_is(time, i, WORKING_KINDS) ? entries[i] : NO_INDEX;
	}
}

/* Marks the threads that do most of their work under the function of this place. */
static struct error *find_peers(const struct places *places, uint32_t busiest, bool *is_peer)
{
	const struct run_time *time = places->time;
	const struct profile *profile = time->view->profile;
	AUTO(free) uint64_t *under = huge_pages_calloc(profile->threads.count, sizeof(*under));
	if (!under)
		return error_no_memory();
	view_each_total(total, time->view) {
		uint32_t entry = places->of_stack[total->activity.stack];
		if (entry != NO_INDEX &&
		    locations_share_function(profile, entry, places->list.items[0].location))
			under[total->activity.thread] += total->weight;
	}
	struct life life = run_time_life(time, busiest);
	uint64_t near = (life.end - life.start) / 10;
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		uint64_t start = run_time_life(time, i).start;
		is_peer[i] = run_time_process(time, i) == run_time_process(time, busiest) &&
			     under[i] > time->threads[i].working / 2 &&
			     time->threads[i].working > time->threads[busiest].working / 50 &&
			     start < life.start + near && life.start < start + near;
	}
	return NULL;
}

static struct error *add_finding(struct findings *findings, uint32_t location, uint32_t busiest,
				 const bool *is_peer)
{
	const struct run_time *time = findings->time;
	uint64_t most = time->threads[busiest].working, sum = 0;
	uint32_t count = 0;
	for (uint32_t i = 0; i < time->view->profile->threads.count; i++) {
		count += is_peer[i];
		sum += is_peer[i] ? time->threads[i].working : 0;
	}
	if (count < 2)
		return NULL;
	const char *text = FINDING_TEXT(
		findings,
		"of the %u threads that run this, the busiest works for %s, and the average one for %s",
		count, figure_ns(most).text, figure_ns(sum / count).text);
	return findings_add(
		findings,
		(struct finding){
			.kind = FINDING_IMBALANCE,
			.stake = most - sum / count,
			.location = location,
			.caller = NO_INDEX,
			.text = text,
			.advice =
				"Give the threads equal parts, or let them take small ones from a queue.",
			.options = "--by thread"});
}

struct error *find_uneven_threads(struct findings *findings)
{
	const struct run_time *time = findings->time;
	const struct profile *profile = time->view->profile;
	if (time->working_threads < 2 || findings->regions->largest_team > 1 ||
	    findings->mpi->ranks > 1)
		return NULL;
	uint32_t busiest = busiest_thread(time);
	if (time->threads[busiest].working + time->threads[busiest].runnable <
	    time->elapsed / 4 * 3)
		return NULL;
	AUTO(free) bool *threads = huge_pages_calloc(profile->threads.count, sizeof(bool));
	AUTO(free) uint32_t *entries = huge_pages_calloc(profile->stacks.count, sizeof(uint32_t));
	SCOPED(places_fini) struct places places = {.time = time, .threads = threads};
	places.of_stack = huge_pages_calloc(profile->stacks.count, sizeof(*places.of_stack));
	if (!threads || !entries || !places.of_stack)
		return error_no_memory();
	charge_entries(time, entries, places.of_stack);
	threads[busiest] = true;
	TRY(places_sum(&places));
	if (!places.list.count)
		return NULL;
	TRY(find_peers(&places, busiest, threads));
	return add_finding(findings, places.list.items[0].location, busiest, threads);
}
