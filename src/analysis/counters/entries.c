#include "analysis/counters/entries.h"

#include "analysis/filter/pattern.h"
#include "base/text/number_list.h"
#include "base/text/suggest.h"
#include "base/text/text.h"
#include "events/count_rows.h"

struct run_facts {
	uint32_t repeat;
	uint32_t runs_of_repeat; // how many runs are the repeat that has this run's number
	uint32_t first_process;
	bool has_totals, is_one_rank;
};

struct sorting {
	const struct profile *profile;
	const struct filter *filter;
	enum counts_by by;
	struct run_facts *runs;
	uint32_t *region_orders; // by string
	bool *threads;		 // which --thread keeps
};

static void sorting_fini(struct sorting *sorting)
{
	free(sorting->runs);
	free(sorting->region_orders);
	free(sorting->threads);
}

/* Returns how many repeats every rank completed. */
static uint32_t summarize_runs(const struct profile *profile, struct run_facts *runs)
{
	for (uint32_t i = 0; i < profile->runs.count; i++)
		runs[i].first_process = NO_INDEX;
	for (uint32_t i = profile->processes.count; i--;)
		runs[profile->processes.items[i].run].first_process = i;
	vec_each(process, &profile->processes) {
		struct run_facts *run = &runs[process->run];
		const struct profile_process *first = &profile->processes.items[run->first_process];
		run->is_one_rank = process == first
					   ? first->rank != NO_INDEX
					   : run->is_one_rank && process->rank == first->rank;
	}
	vec_each(count, &profile->counts)
		runs[count->run].has_totals |=
			count->process == NO_INDEX && count->thread == NO_INDEX;
	vec_each(fact, &profile->facts)
		if (text_equal(profile_text(profile, fact->key), FACT_REPEAT))
			runs[fact->run].repeat =
				MIN(strtoul(profile_text(profile, fact->value), NULL, 10),
				    profile->runs.count - 1);
	for (uint32_t i = 0; i < profile->runs.count; i++)
		runs[runs[i].repeat].runs_of_repeat++;
	uint32_t repeats = 1;
	while (repeats < profile->runs.count &&
	       runs[repeats].runs_of_repeat == runs[0].runs_of_repeat)
		repeats++;
	return repeats;
}

/* Whether `name` is one of the steps of a path such as "step/solve", or several in a row. */
static bool is_within_region(const char *path, const char *name)
{
	size_t length = strlen(name);
	for (const char *at = path; length && (at = strstr(at, name)); at++)
		if ((at == path || at[-1] == '/') && (!at[length] || at[length] == '/'))
			return true;
	return false;
}

static struct error *check_region(const struct profile *profile, const char *name)
{
	vec_each(count, &profile->counts)
		if (!name || is_within_region(profile_text(profile, count->region), name))
			return NULL;
	struct suggestions nearest = {.wanted = name};
	vec_each(count, &profile->counts)
		if (count->region)
			suggestions_offer(&nearest, profile_text(profile, count->region));
	return suggestions_advise(&nearest,
				  error_new(ERROR_NOT_FOUND, "no region '%s' was counted", name));
}

static void choose_threads(struct sorting *sorting)
{
	const struct profile *profile = sorting->profile;
	vec_each(entry, &sorting->filter->threads) {
		SCOPED(pattern_fini) struct pattern pattern = {0};
		pattern_init(&pattern, *entry);
		vec_each(thread, &profile->threads)
			pattern_meet(&pattern, profile_text(profile, thread->name));
		bool by_number = number_list_is_valid(*entry);
		vec_each(thread, &profile->threads)
			sorting->threads[thread - profile->threads.items] |=
				by_number ? number_list_has(*entry, thread->tid)
					  : pattern_matches(&pattern,
							    profile_text(profile, thread->name));
	}
}

static bool lists_have(const filter_list *lists, uint32_t number)
{
	vec_each(list, lists)
		if (number_list_has(*list, number))
			return true;
	return !lists->count;
}

static bool process_passes(const struct sorting *sorting, uint32_t process)
{
	const struct filter *filter = sorting->filter;
	if (process == NO_INDEX)
		return !filter->pids.count && !filter->ranks.count;
	const struct profile_process *row = &sorting->profile->processes.items[process];
	return lists_have(&filter->pids, row->pid) && lists_have(&filter->ranks, row->rank);
}

/* A run's totals serve where they can, since they also hold what no thread's count does. */
static bool uses_totals(const struct sorting *sorting, const struct run_facts *run)
{
	const struct filter *filter = sorting->filter;
	if (!run->has_totals || filter->threads.count || filter->pids.count ||
	    sorting->by == COUNTS_BY_THREAD || sorting->by == COUNTS_BY_PROCESS)
		return false;
	return run->is_one_rank || (sorting->by == COUNTS_BY_TOTAL && !filter->ranks.count);
}

/* NO_INDEX if the count is left out. */
static uint32_t part_of(const struct sorting *sorting, const struct profile_count *count)
{
	const struct profile *profile = sorting->profile;
	const struct filter *filter = sorting->filter;
	const struct run_facts *run = &sorting->runs[count->run];
	bool is_total = count->process == NO_INDEX && count->thread == NO_INDEX;
	uint32_t process = is_total ? run->first_process : count->process;
	if (count->thread != NO_INDEX)
		process = profile->threads.items[count->thread].process;
	if (is_total != uses_totals(sorting, run) || !process_passes(sorting, process) ||
	    (filter->threads.count &&
	     (count->thread == NO_INDEX || !sorting->threads[count->thread])) ||
	    (filter->region &&
	     !is_within_region(profile_text(profile, count->region), filter->region)))
		return NO_INDEX;
	if (sorting->by == COUNTS_BY_THREAD)
		return count->thread;
	if (sorting->by == COUNTS_BY_RANK)
		return process == NO_INDEX ? NO_INDEX : profile->processes.items[process].rank;
	return sorting->by == COUNTS_BY_PROCESS ? process : 0;
}

static int compare_entries(const void *left, const void *right)
{
	const struct counter_entry *a = left, *b = right;
	return COMPARE(a->part, b->part)
		       ?: COMPARE(a->region_order, b->region_order)
		       ?: COMPARE(a->repeat, b->repeat) ?: COMPARE(a->count, b->count);
}

/* So that a region comes right before those inside it. */
static int compare_paths(const void *left, const void *right, void *profile)
{
	const char *a = profile_text(profile, *(const profile_string *)left);
	const char *b = profile_text(profile, *(const profile_string *)right);
	for (; *a && *a == *b; a++)
		b++;
	return COMPARE(*a == '/' ? 1 : (uint8_t)*a, *b == '/' ? 1 : (uint8_t)*b);
}

static struct error *order_regions(const struct profile *profile, uint32_t *orders)
{
	SCOPED(vec_fini) VEC(profile_string) regions = {0};
	vec_each(count, &profile->counts) {
		if (!orders[count->region] && !vec_push(&regions, count->region))
			return error_no_memory();
		orders[count->region] = 1;
	}
	if (regions.count)
		qsort_r(regions.items, regions.count, sizeof(profile_string), compare_paths,
			(void *)profile);
	for (uint32_t i = 0; i < regions.count; i++)
		orders[regions.items[i]] = i;
	return NULL;
}

struct error *counter_entries_init(struct counter_entries *out, const struct profile *profile,
				   const struct filter *filter, enum counts_by by)
{
	TRY(check_region(profile, filter->region));
	SCOPED(sorting_fini)
	struct sorting sorting = {
		.profile = profile,
		.filter = filter,
		.by = by,
		.runs = calloc(profile->runs.count + 1ULL, sizeof(struct run_facts)),
		.region_orders = calloc(profile->strings.count, sizeof(uint32_t)),
		.threads = calloc(profile->threads.count + 1ULL, sizeof(bool))};
	if (!sorting.runs || !sorting.region_orders || !sorting.threads)
		return error_no_memory();
	choose_threads(&sorting);
	TRY(order_regions(profile, sorting.region_orders));
	out->repeats = summarize_runs(profile, sorting.runs);
	for (uint32_t i = 0; i < profile->counts.count; i++) {
		const struct profile_count *count = &profile->counts.items[i];
		struct counter_entry entry = {.part = part_of(&sorting, count),
					      .region_order = sorting.region_orders[count->region],
					      .repeat = sorting.runs[count->run].repeat,
					      .count = i};
		if (entry.part != NO_INDEX && entry.repeat < out->repeats &&
		    !vec_push(&out->list, entry))
			return error_no_memory();
	}
	vec_sort(&out->list, compare_entries);
	return NULL;
}

void counter_entries_fini(struct counter_entries *entries)
{
	vec_fini(&entries->list);
}
