/* Threads or processes that were started side by side for the same function, of which one is busy
 * for nearly the whole run while the others end early or wait. */
#include "analysis/findings/finding.h"
#include "analysis/view_totals.h"
#include "base/containers/huge_pages.h"
#include "base/text/figure.h"

struct team {
	const struct run_time *time;
	bool is_of_processes;
	uint32_t busiest;
	bool *has_thread;
};

/* A pool's idle process reads from a pipe, which is no work. */
static uint64_t work_of(const struct team *team, uint32_t thread)
{
	const struct thread_time *time = &team->time->threads[thread];
	return team->is_of_processes ? MIN(time->working, time->running) : time->working;
}

static bool is_beside_busiest(const struct team *team, uint32_t thread)
{
	const struct profile_process *processes = team->time->view->profile->processes.items;
	const struct profile_process *own = &processes[run_time_process(team->time, thread)];
	const struct profile_process *other =
		&processes[run_time_process(team->time, team->busiest)];
	if (!team->is_of_processes)
		return own == other;
	return thread == team->busiest ||
	       (own != other && own->run == other->run && own->parent_pid &&
		own->parent_pid == other->parent_pid && own->name == other->name);
}

/* Charges each stack's work to its outermost place in the user's code. */
static struct error *charge_entries(struct places *places)
{
	const struct run_time *time = places->time;
	const struct profile *profile = time->view->profile;
	AUTO(free) uint32_t *entries = huge_pages_calloc(profile->stacks.count, sizeof(uint32_t));
	if (!entries)
		return error_no_memory();
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		uint32_t parent = profile->stacks.items[i].parent;
		entries[i] = parent == NO_INDEX || entries[parent] == NO_INDEX ? time->own[i]
									       : entries[parent];
		if (places->of_stack[i] != NO_INDEX)
			places->of_stack[i] = entries[i];
	}
	return NULL;
}

/* Marks the threads that give the function of the first place at least half as much of their work
 * as the busiest does. */
static struct error *find_peers(const struct places *places, const struct team *team)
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
	double least_share = share_of(under[team->busiest], work_of(team, team->busiest)) / 2;
	struct life life = run_time_life(time, team->busiest);
	uint64_t near = (life.end - life.start) / 10;
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		uint64_t start = run_time_life(time, i).start;
		team->has_thread[i] = is_beside_busiest(team, i) &&
				      share_of(under[i], work_of(team, i)) > least_share &&
				      work_of(team, i) > work_of(team, team->busiest) / 50 &&
				      start < life.start + near && life.start < start + near;
	}
	return NULL;
}

/* Not if it ends before another, nor if it may have slept while the others took their turns. */
static bool busiest_holds_up(const struct team *team, uint64_t others_work)
{
	const struct run_time *time = team->time;
	struct life life = run_time_life(time, team->busiest);
	uint64_t length = life.end - life.start;
	for (uint32_t i = 0; i < time->view->profile->threads.count; i++)
		if (team->has_thread[i] && run_time_life(time, i).end > life.end + length / 10)
			return false;
	uint64_t awake = work_of(team, team->busiest) + time->threads[team->busiest].runnable;
	return clock_excess(length, awake) < others_work / 4 * 3;
}

static struct error *add_finding(struct findings *findings, uint32_t location,
				 const struct team *team)
{
	uint64_t most = work_of(team, team->busiest), sum = 0;
	uint32_t count = 0;
	for (uint32_t i = 0; i < team->time->view->profile->threads.count; i++) {
		count += team->has_thread[i];
		sum += team->has_thread[i] ? work_of(team, i) : 0;
	}
	if (count < 2 || !busiest_holds_up(team, sum - most))
		return NULL;
	const char *members = team->is_of_processes ? "processes" : "threads";
	const char *text = FINDING_TEXT(
		findings,
		"of the %u %s that run this, the busiest works for %s, and the average one for %s",
		count, members, figure_ns(most).text, figure_ns(sum / count).text);
	const char *advice = FINDING_TEXT(
		findings, "Give the %s equal parts, or let them take small ones from a queue.",
		members);
	return findings_add(findings,
			    (struct finding){.kind = FINDING_IMBALANCE,
					     .stake = most - sum / count,
					     .location = location,
					     .caller = NO_INDEX,
					     .text = text,
					     .advice = advice,
					     .options = team->is_of_processes ? "--by process"
									      : "--by thread"});
}

static struct error *find_uneven_team(struct findings *findings, bool is_of_processes)
{
	const struct run_time *time = findings->time;
	const struct profile *profile = time->view->profile;
	struct team team = {.time = time, .is_of_processes = is_of_processes};
	for (uint32_t i = 1; i < profile->threads.count; i++)
		team.busiest = work_of(&team, i) > work_of(&team, team.busiest) ? i : team.busiest;
	if (work_of(&team, team.busiest) + time->threads[team.busiest].runnable <
	    time->elapsed / 4 * 3)
		return NULL;
	AUTO(free) bool *threads = huge_pages_calloc(profile->threads.count, sizeof(bool));
	SCOPED(places_fini)
	struct places places = {.time = time, .threads = threads, .skips_waits = is_of_processes};
	TRY(threads ? places_choose(&places, WORKING_KINDS) : error_no_memory());
	// All that a process forks have its outer calls in common.
	if (!is_of_processes)
		TRY(charge_entries(&places));
	team.has_thread = threads;
	threads[team.busiest] = true;
	TRY(places_sum(&places));
	if (!places.list.count)
		return NULL;
	TRY(find_peers(&places, &team));
	return add_finding(findings, places.list.items[0].location, &team);
}

struct error *find_uneven_threads(struct findings *findings)
{
	if (findings->time->working_threads < 2 || findings->regions->largest_team > 1 ||
	    findings->mpi->ranks > 1)
		return NULL;
	TRY(find_uneven_team(findings, false));
	bool has_siblings = findings->time->view->profile->processes.count > 1;
	return has_siblings ? find_uneven_team(findings, true) : NULL;
}
