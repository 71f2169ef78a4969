#include "analysis/summary/mpi_sites.h"

#include "analysis/summary/late_work.h"
#include "base/containers/huge_pages.h"
#include "base/containers/id_map.h"
#include "base/text/text.h"

enum { MOST_EXPLAINED = 12, WORKING = MOST_EXPLAINED, ELSEWHERE };

void mpi_sites_fini(struct mpi_sites *sites)
{
	vec_fini(&sites->list);
}

static struct error *list_sites(struct mpi_sites *sites, const struct run_time *time,
				uint32_t *site_of_stack)
{
	const struct profile *profile = time->view->profile;
	SCOPED(id_map_fini) struct id_map rows = {0};
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		uint32_t call = time->kinds.mpi_entry[i];
		site_of_stack[i] = NO_INDEX;
		if (call == NO_INDEX)
			continue;
		uint64_t key =
			(uint64_t)time->own[i] << 32 | profile_function_at(profile, call)->name;
		site_of_stack[i] = MIN(id_map_get(&rows, key), sites->list.count);
		struct mpi_site site = {
			.location = time->own[i], .call = call, .stack = i, .late_rank = NO_INDEX};
		if (site_of_stack[i] == sites->list.count &&
		    !(id_map_set(&rows, key, sites->list.count) && vec_push(&sites->list, site)))
			return error_no_memory();
	}
	return NULL;
}

static struct error *find_costliest_stacks(struct mpi_sites *sites, const struct profile *profile,
					   const uint32_t *site_of_stack)
{
	AUTO(free) uint64_t *weights = huge_pages_calloc(profile->stacks.count, sizeof(*weights));
	if (!weights)
		return error_no_memory();
	vec_each(total, &profile->totals)
		weights[total->activity.stack] += total->weight;
	for (uint32_t i = 0; i < profile->stacks.count; i++)
		if (site_of_stack[i] < sites->list.count &&
		    weights[i] > weights[sites->list.items[site_of_stack[i]].stack])
			sites->list.items[site_of_stack[i]].stack = i;
	return NULL;
}

static struct error *spread_sites(struct mpi_sites *sites, const struct members *members,
				  const uint32_t *site_of_stack)
{
	AUTO(free) struct spread *spreads = NULL;
	TRY(spreads_find(members, site_of_stack, sites->list.count, &spreads));
	for (uint32_t i = 0; i < sites->list.count; i++) {
		struct mpi_site *site = &sites->list.items[i];
		site->mean = (uint64_t)spread_mean(&spreads[i], members);
		site->least = spreads[i].min;
		site->most = spreads[i].max;
	}
	return NULL;
}

static int by_mean(const void *left, const void *right)
{
	const struct mpi_site *a = left, *b = right;
	return COMPARE(b->mean, a->mean) ?: COMPARE(a->stack, b->stack);
}

/* Nearly all work comes after the start of MPI, and so cannot explain a wait there. */
static bool is_uneven(const struct run_time *time, const struct mpi_site *site)
{
	const struct profile *profile = time->view->profile;
	const char *call = profile_text(profile, profile_function_at(profile, site->call)->name);
	return site->mean - site->least > time->elapsed / 200 &&
	       !text_starts_with(call, "MPI_Init");
}

/* For each of the first sites: of several ranks that hardly wait there, the one that works most.
 * `of_stack` gives the place of a stack's site among those, or else says whether it works. */
static void find_latest(const struct mpi_sites *sites, const struct members *members,
			const uint32_t *of_stack, uint32_t latest[MOST_EXPLAINED])
{
	uint64_t most_work[MOST_EXPLAINED] = {0};
	for (uint32_t member = 0; member < members->ids.count; member++) {
		uint64_t weights[ELSEWHERE + 1] = {[WORKING] = 1};
		member_each_total(total, members, member)
			weights[of_stack[total->activity.stack]] += total->weight;
		for (uint32_t i = 0; i < MIN(sites->list.count, MOST_EXPLAINED); i++) {
			const struct mpi_site *site = &sites->list.items[i];
			if (weights[i] <= site->least + (site->mean - site->least) / 10 &&
			    weights[WORKING] > most_work[i]) {
				latest[i] = member;
				most_work[i] = weights[WORKING];
			}
		}
	}
}

/* Of sorted sites. It spoils `site_of_stack`, which has their earlier order. */
static struct error *explain_sites(struct mpi_sites *sites, const struct run_time *time,
				   const struct members *members, uint32_t *site_of_stack)
{
	uint32_t count = MIN(sites->list.count, MOST_EXPLAINED), earlier[MOST_EXPLAINED];
	bool has_uneven = false;
	for (uint32_t i = 0; i < count; i++) {
		earlier[i] = site_of_stack[sites->list.items[i].stack];
		has_uneven |= is_uneven(time, &sites->list.items[i]);
	}
	if (!has_uneven)
		return NULL;
	for (uint32_t stack = 0; stack < time->view->profile->stacks.count; stack++) {
		uint32_t place = run_time_is(time, stack, WORKING_KINDS) ? WORKING : ELSEWHERE;
		for (uint32_t i = 0; i < count; i++)
			place = earlier[i] == site_of_stack[stack] ? i : place;
		site_of_stack[stack] = place;
	}
	uint32_t latest[MOST_EXPLAINED] = {0};
	find_latest(sites, members, site_of_stack, latest);
	SCOPED(late_work_fini) struct late_work work = {.time = time, .members = members};
	for (uint32_t i = 0; i < count; i++)
		if (is_uneven(time, &sites->list.items[i]))
			TRY(late_work_explain(&work, latest[i], &sites->list.items[i]));
	return NULL;
}

struct error *mpi_sites_init(struct mpi_sites *sites, const struct run_time *time)
{
	const struct profile *profile = time->view->profile;
	if (!time->in_kind[TIME_MPI])
		return NULL;
	SCOPED(members_fini) struct members members = {0};
	TRY(members_init(&members, time->view, ACROSS_RANKS, NULL));
	sites->ranks = members.ids.count;
	AUTO(free)
	uint32_t *site_of_stack = huge_pages_calloc(profile->stacks.count, sizeof(uint32_t));
	TRY(site_of_stack ? list_sites(sites, time, site_of_stack) : error_no_memory());
	TRY(find_costliest_stacks(sites, profile, site_of_stack));
	TRY(spread_sites(sites, &members, site_of_stack));
	vec_sort(&sites->list, by_mean);
	while (sites->list.count && !vec_last(&sites->list)->mean)
		sites->list.count--;

	return explain_sites(sites, time, &members, site_of_stack);
}
