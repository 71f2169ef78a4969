#include "analysis/summary/mpi_sites.h"

#include "analysis/summary/late_work.h"
#include "base/containers/huge_pages.h"
#include "base/containers/id_map.h"

enum { MOST_EXPLAINED = 12 };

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
	// `most` serves for the weight of the costliest stack, until it is worked out.
	vec_each(total, &profile->totals) {
		uint32_t row = site_of_stack[total->activity.stack];
		if (row != NO_INDEX && total->weight > sites->list.items[row].most) {
			sites->list.items[row].most = total->weight;
			sites->list.items[row].stack = total->activity.stack;
		}
	}
	return NULL;
}

static struct error *spread_sites(struct mpi_sites *sites, const struct profile *profile,
				  const struct members *members, const uint32_t *site_of_stack)
{
	AUTO(free) struct spread *spreads = NULL;
	TRY(spreads_find(members, profile, site_of_stack, sites->list.count, &spreads));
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

/* Of several ranks that hardly wait, the one that works most. */
static uint32_t find_latest(const struct run_time *time, const struct members *members,
			    const uint32_t *site_of_stack, const struct mpi_site *site)
{
	uint32_t latest = 0;
	uint64_t most_work = 0, near = site->least + (site->mean - site->least) / 10;
	for (uint32_t member = 0; member < members->ids.count; member++) {
		uint64_t waiting = 0, work = 1;
		for (uint32_t i = members->first[member]; i < members->first[member + 1]; i++) {
			const struct profile_total *total =
				&time->view->profile->totals.items[members->totals[i]];
			if (site_of_stack[total->activity.stack] == site_of_stack[site->stack])
				waiting += total->weight;
			else if (run_time_is(time, total->activity.stack, WORKING_KINDS))
				work += total->weight;
		}
		if (waiting <= near && work > most_work) {
			latest = member;
			most_work = work;
		}
	}
	return latest;
}

struct error *mpi_sites_init(struct mpi_sites *sites, const struct run_time *time)
{
	const struct profile *profile = time->view->profile;
	if (!time->in_kind[TIME_MPI])
		return NULL;
	SCOPED(members_fini) struct members members = {0};
	TRY(members_init(&members, time->view, ACROSS_RANKS));
	sites->ranks = members.ids.count;
	AUTO(free)
	uint32_t *site_of_stack = huge_pages_calloc(profile->stacks.count, sizeof(uint32_t));
	TRY(site_of_stack ? list_sites(sites, time, site_of_stack) : error_no_memory());
	TRY(spread_sites(sites, profile, &members, site_of_stack));
	vec_sort(&sites->list, by_mean);
	while (sites->list.count && !vec_last(&sites->list)->mean)
		sites->list.count--;

	SCOPED(late_work_fini) struct late_work work = {.time = time, .members = &members};
	for (uint32_t i = 0; i < MIN(sites->list.count, MOST_EXPLAINED); i++) {
		struct mpi_site *site = &sites->list.items[i];
		if (site->mean - site->least > time->elapsed / 200)
			TRY(late_work_explain(
				&work, find_latest(time, &members, site_of_stack, site), site));
	}
	return NULL;
}
