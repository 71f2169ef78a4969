#include "analysis/summary/regions.h"

#include <math.h>

#include "analysis/view_totals.h"
#include "base/containers/huge_pages.h"
#include "base/containers/id_map.h"

/* The time of one thread, or of a whole team, in one region. */
struct cell {
	uint32_t owner, region;
	uint64_t busy, locks, overhead, barriers; // the first includes the next two
	uint64_t most_busy, longest;		  // of a team's threads
};

struct cells {
	VEC(struct cell) list;
	struct id_map places;
};

static void cells_fini(struct cells *cells)
{
	vec_fini(&cells->list);
	id_map_fini(&cells->places);
}

static struct cell *cell_of(struct cells *cells, uint32_t owner, uint32_t region)
{
	uint64_t key = (uint64_t)owner << 32 | region;
	uint32_t row = id_map_get(&cells->places, key);
	if (row != NO_INDEX)
		return &cells->list.items[row];
	return id_map_set(&cells->places, key, cells->list.count) &&
			       vec_push(&cells->list,
					(struct cell){.owner = owner, .region = region})
		       ? vec_last(&cells->list)
		       : NULL;
}

void regions_fini(struct regions *regions)
{
	vec_fini(&regions->list);
	free(regions->of_stack);
	free(regions->teams);
	free(regions->is_leader);
}

static void trace_stacks(struct regions *regions, const struct profile *profile, bool *is_joined)
{
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile->stacks.items[i];
		if (stack.parent == NO_INDEX)
			continue;
		const struct profile_frame *frame = &profile->frames.items[stack.frame];
		regions->of_stack[i] = regions->of_stack[stack.parent] ?: frame->region;
		is_joined[i] = is_joined[stack.parent] || frame->origin == FRAME_OTHER_THREAD;
	}
}

/* It is no worker, though it looks idle where a stack is cut inside the runtime. */
static bool is_main(const struct profile *profile, uint32_t thread)
{
	const struct profile_thread *row = &profile->threads.items[thread];
	return row->tid == profile->processes.items[row->process].pid;
}

static struct error *sum_threads(struct regions *regions, const struct run_time *time,
				 bool *is_worker, struct cells *out)
{
	const struct profile *profile = time->view->profile;
	AUTO(free) bool *is_joined = huge_pages_calloc(profile->stacks.count, sizeof(bool));
	if (!is_joined)
		return error_no_memory();
	trace_stacks(regions, profile, is_joined);
	view_each_total(total, time->view) {
		uint32_t stack = total->activity.stack, thread = total->activity.thread;
		enum time_kind kind = time->kinds.of_stack[stack];
		is_worker[thread] |=
			is_joined[stack] || (kind == TIME_OPENMP_IDLE && !is_main(profile, thread));
		if (!regions->of_stack[stack])
			continue;
		struct cell *cell = cell_of(out, thread, regions->of_stack[stack]);
		if (!cell)
			return error_no_memory();
		*(kind == TIME_OPENMP_BARRIER ? &cell->barriers : &cell->busy) += total->weight;
		cell->locks +=
			run_time_part(time, total->activity.stack) == PART_LOCK ? total->weight : 0;
		cell->overhead += kind == TIME_OPENMP_OVERHEAD ? total->weight : 0;
	}
	return NULL;
}

/* Nested regions start workers anew each time, so only as many count as live side by side. */
static void size_teams(struct regions *regions, const struct run_time *time, const bool *is_worker)
{
	const struct profile *profile = time->view->profile;
	double leaders_ns = 0;
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		struct openmp_team *team = &regions->teams[run_time_process(time, i)];
		struct life life = run_time_life(time, i);
		if (is_worker[i] || regions->is_leader[i])
			team->runnable += time->threads[i].runnable;
		if (regions->is_leader[i])
			leaders_ns += (double)(life.end - life.start);
		if (!is_worker[i])
			continue;
		team->workers.start =
			team->size++ ? MIN(team->workers.start, life.start) : life.start;
		team->workers.end = MAX(team->workers.end, life.end);
		team->worker_ns += life.end - life.start;
	}
	for (uint32_t i = 0; i < profile->processes.count; i++) {
		struct openmp_team *team = &regions->teams[i];
		double workers = share_of(team->worker_ns, team->workers.end - team->workers.start);
		team->size = 1 + MIN(team->size, MAX(lround(workers), 1));
		regions->largest_team = MAX(regions->largest_team, team->size);
	}
	regions->team_count = MAX(round(leaders_ns / (double)MAX(time->elapsed, 1)), 1);
}

static struct error *sum_teams(struct regions *regions, const struct run_time *time,
			       const struct cells *of_threads, struct cells *out)
{
	vec_each(own, &of_threads->list) {
		struct cell *team = cell_of(out, run_time_process(time, own->owner), own->region);
		if (!team)
			return error_no_memory();
		team->busy += own->busy;
		team->locks += own->locks;
		team->overhead += own->overhead;
		team->barriers += own->barriers;
		team->most_busy = MAX(team->most_busy, own->busy);
		team->longest = MAX(team->longest, own->busy + own->barriers);
		regions->teams[team->owner].barriers += own->barriers;
	}
	return NULL;
}

static void add_loss(struct regions *regions, const struct run_time *time, const struct cell *cell)
{
	const struct openmp_team *team = &regions->teams[cell->owner];
	struct region_loss *loss = &regions->list.items[cell->region - 1];
	double size = team->size, count = regions->team_count, mean = (double)cell->busy / size;
	// One of many threads always has more samples than the rest.
	double noise = sqrt(2 * log(size) * mean * (double)time->view->event.period);
	double lead = (double)cell->most_busy - mean;
	// Waiting for a thread that has lost its CPU is no fault of the region's.
	double excused = MIN(share_of(team->runnable * (team->size - 1), team->barriers), 1);
	double imbalance =
		MAX(lead > noise ? lead : 0, (double)cell->barriers * (1 - excused) / size);
	loss->elapsed += (uint64_t)(MAX((double)cell->longest, mean + imbalance) / count);
	loss->imbalance += (uint64_t)(imbalance / count);
	loss->locks += (uint64_t)((double)cell->locks / size / count);
	loss->overhead += (uint64_t)((double)cell->overhead / size / count);
	loss->most_work += (uint64_t)((double)cell->most_busy / count);
	loss->mean_work += (uint64_t)(mean / count);
}

static int by_elapsed(const void *left, const void *right)
{
	const struct region_loss *a = left, *b = right;
	return COMPARE(b->elapsed, a->elapsed)		     ?:
	       COMPARE(a->place.location, b->place.location) ?:
	       COMPARE(a->place.caller, b->place.caller);
}

struct error *regions_init(struct regions *regions, const struct run_time *time)
{
	const struct view *view = time->view;
	const struct profile *profile = view->profile;
	if (!view->regions.count)
		return NULL;
	SCOPED(cells_fini) struct cells of_threads = {0};
	SCOPED(cells_fini) struct cells of_teams = {0};
	AUTO(free) bool *is_worker = huge_pages_calloc(profile->threads.count, sizeof(bool));
	regions->is_leader = huge_pages_calloc(profile->threads.count, sizeof(bool));
	regions->of_stack = huge_pages_calloc(profile->stacks.count, sizeof(*regions->of_stack));
	regions->teams = huge_pages_calloc(profile->processes.count, sizeof(*regions->teams));
	if (!is_worker || !regions->is_leader || !regions->of_stack || !regions->teams ||
	    !vec_resize(&regions->list, view->regions.count))
		return error_no_memory();
	TRY(sum_threads(regions, time, is_worker, &of_threads));
	vec_each(cell, &of_threads.list)
		regions->is_leader[cell->owner] = !is_worker[cell->owner];
	size_teams(regions, time, is_worker);
	TRY(sum_teams(regions, time, &of_threads, &of_teams));
	for (uint32_t i = 0; i < view->regions.count; i++)
		regions->list.items[i].place = view->regions.items[i];
	vec_each(cell, &of_teams.list)
		add_loss(regions, time, cell);
	vec_sort(&regions->list, by_elapsed);
	while (regions->list.count && !vec_last(&regions->list)->elapsed)
		regions->list.count--;
	return NULL;
}
