/* More threads want to run at once than the CPUs that they may use. */
#include <math.h>

#include "analysis/findings/finding.h"
#include "base/containers/huge_pages.h"
#include "base/containers/id_map.h"
#include "base/text/figure.h"
#include "base/text/number_list.h"

/* The threads of one host that may use the same CPUs. */
struct crowd {
	uint64_t key;
	profile_string cpus;
	uint32_t process; // one of theirs
	bool has_several_ranks;
	struct life life;
	double demand, runnable; // the first is running or runnable
};

typedef VEC(struct crowd) crowds;

static uint64_t key_of(const struct profile *profile, uint32_t thread)
{
	const struct profile_thread *row = &profile->threads.items[thread];
	return (uint64_t)profile->processes.items[row->process].host << 32 | row->cpus;
}

static struct error *gather(const struct run_time *time, crowds *out)
{
	const struct profile *profile = time->view->profile;
	const struct profile_process *processes = profile->processes.items;
	SCOPED(id_map_fini) struct id_map rows = {0};
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.items[i];
		if (!thread->cpus || !time->threads[i].running)
			continue;
		struct crowd own = {.key = key_of(profile, i),
				    .cpus = thread->cpus,
				    .process = thread->process,
				    .life = run_time_life(time, i)};
		uint32_t row = MIN(id_map_get(&rows, own.key), out->count);
		if (row == out->count && !(id_map_set(&rows, own.key, row) && vec_push(out, own)))
			return error_no_memory();
		struct crowd *crowd = &out->items[row];
		crowd->life.start = MIN(crowd->life.start, own.life.start);
		crowd->life.end = MAX(crowd->life.end, own.life.end);
		crowd->demand += (double)(time->threads[i].running + time->threads[i].runnable);
		crowd->runnable += (double)time->threads[i].runnable;
		crowd->has_several_ranks |=
			processes[crowd->process].rank != processes[own.process].rank;
	}
	return NULL;
}

static double span_of(const struct crowd *crowd)
{
	return fmax((double)(crowd->life.end - crowd->life.start), 1);
}

/* With fewer threads than CPUs, the waits are for other programs. */
static double stake_of(const struct profile *profile, const struct crowd *crowd)
{
	double cpus = (double)number_list_count(profile_text(profile, crowd->cpus));
	bool is_crowded = cpus > 0 && crowd->demand / span_of(crowd) > 1.2 * cpus;
	return is_crowded ? crowd->runnable / crowd->demand * span_of(crowd) : 0;
}

static struct error *find_place(const struct run_time *time, const struct crowd *crowd,
				uint32_t *out)
{
	const struct profile *profile = time->view->profile;
	AUTO(free) bool *threads = huge_pages_calloc(profile->threads.count, sizeof(bool));
	SCOPED(places_fini) struct places places = {.time = time, .threads = threads};
	for (uint32_t i = 0; threads && i < profile->threads.count; i++)
		threads[i] = key_of(profile, i) == crowd->key;
	TRY(threads ? places_choose(&places, WORKING_KINDS) : error_no_memory());
	TRY(places_sum(&places));
	*out = places.list.count ? places.list.items[0].location : NO_INDEX;
	return NULL;
}

static const char *advice_for(const struct findings *findings, const struct crowd *crowd)
{
	if (crowd->has_several_ranks)
		return "Start fewer ranks on a node, or bind each to CPUs of its own (mpirun --bind-to core, srun --cpu-bind).";
	if (findings->time->view->profile->processes.items[crowd->process].rank != NO_INDEX)
		return "Give each rank a CPU for each of its threads (mpirun --map-by slot:PE=N, srun --cpus-per-task), or use fewer threads.";
	return "Allow more CPUs (taskset, OMP_PLACES, a container's limit), or use fewer threads.";
}

struct error *find_oversubscription(struct findings *findings)
{
	const struct run_time *time = findings->time;
	const struct profile *profile = time->view->profile;
	SCOPED(vec_fini) crowds all = {0};
	TRY(gather(time, &all));
	const struct crowd *worst = all.items;
	vec_each(crowd, &all)
		worst = stake_of(profile, crowd) > stake_of(profile, worst) ? crowd : worst;
	struct finding finding = {.kind = FINDING_OVERSUBSCRIBED,
				  .stake = worst ? (uint64_t)stake_of(profile, worst) : 0,
				  .caller = NO_INDEX,
				  .options = "--by thread"};
	if (!worst || !finding_matters(findings, finding.stake)) {
		double share = share_of(time->in_kind[TIME_CPU_WAIT], time->whole);
		return share < 0.1
			       ? NULL
			       : findings_hint(
					 findings,
					 "the threads often waited for a CPU, though they were not too many; other programs may have had it");
	}
	const char *cpus = profile_text(profile, worst->cpus);
	finding.text = FINDING_TEXT(
		findings,
		"%.0f %s want to run at once, but are bound to CPU%s %s; they wait for a CPU for %s of their time",
		fmax(round(worst->demand / span_of(worst)), (double)number_list_count(cpus) + 1),
		worst->has_several_ranks ? "threads of several ranks" : "threads",
		number_list_count(cpus) == 1 ? "" : "s", cpus,
		figure_percent(worst->runnable / worst->demand).text);
	finding.advice = advice_for(findings, worst);
	TRY(find_place(time, worst, &finding.location));
	return findings_add(findings, finding);
}
