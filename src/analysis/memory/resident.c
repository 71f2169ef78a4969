#include "analysis/memory/resident.h"

#include "base/containers/id_map.h"
#include "base/containers/sort.h"
#include "base/text/text.h"

/* A process's new size. */
struct change {
	uint64_t time;
	uint64_t bytes;
	uint32_t process;
};

typedef VEC(struct change) change_list;

/* Some processes together. */
struct level {
	uint64_t now, peak;
};

void resident_fini(struct resident *resident)
{
	vec_fini(&resident->process_peaks);
	vec_fini(&resident->rank_peaks);
	vec_fini(&resident->steps);
}

static uint64_t time_in_run(const struct profile *profile, uint32_t process, uint64_t time)
{
	return clock_excess(time,
			    profile->runs.items[profile->processes.items[process].run].start_time);
}

/* A view leaves out threads that only sleep without being asked, but their memory counts. */
static bool is_chosen(const struct view *view, uint32_t thread)
{
	return !view->is_filtered || view->kept_threads[thread];
}

/* The sizes of the processes with a flag, and their ends, in the order of time. */
static struct error *list_changes(const struct profile *profile, const bool *is_kept,
				  change_list *out)
{
	vec_each(size, &profile->sizes) {
		uint64_t end = profile->processes.items[size->process].end_time ?: UINT64_MAX;
		struct change change = {
			time_in_run(profile, size->process, MIN(size->time, end - 1)), size->bytes,
			size->process};
		if (is_kept[size->process] && size->kind <= PROFILE_SIZE_PEAK &&
		    !vec_push(out, change))
			return error_no_memory();
	}
	for (uint32_t row = 0; out->count && row < profile->processes.count; row++) {
		uint64_t end = profile->processes.items[row].end_time;
		if (is_kept[row] && end &&
		    !vec_push(out, (struct change){time_in_run(profile, row, end), 0, row}))
			return error_no_memory();
	}
	return sort_by_key(out->items, out->count, sizeof(*out->items)) ? NULL : error_no_memory();
}

static void level_move(struct level *level, uint64_t from, uint64_t to)
{
	level->now += to - from;
	level->peak = MAX(level->peak, level->now);
}

struct sweep {
	VEC(struct level) processes, runs, ranks;
	struct id_map rank_places;
	struct level all;
};

static void sweep_fini(struct sweep *sweep)
{
	vec_fini(&sweep->processes);
	vec_fini(&sweep->runs);
	vec_fini(&sweep->ranks);
	id_map_fini(&sweep->rank_places);
}

/* NULL without memory. */
static struct level *level_of_rank(struct sweep *sweep, uint32_t rank)
{
	if (id_map_get(&sweep->rank_places, rank) == NO_INDEX &&
	    !(id_map_set(&sweep->rank_places, rank, sweep->ranks.count) &&
	      vec_push(&sweep->ranks, (struct level){0})))
		return NULL;
	return &sweep->ranks.items[id_map_get(&sweep->rank_places, rank)];
}

static struct error *sweep_take(struct sweep *sweep, const struct profile *profile,
				const struct change *change)
{
	const struct profile_process *process = &profile->processes.items[change->process];
	struct level *own = &sweep->processes.items[change->process];
	struct level *rank = level_of_rank(sweep, process->rank);
	if (!rank)
		return error_no_memory();
	level_move(rank, own->now, change->bytes);
	level_move(&sweep->runs.items[process->run], own->now, change->bytes);
	level_move(&sweep->all, own->now, change->bytes);
	level_move(own, own->now, change->bytes);
	return NULL;
}

/* Whichever process had such a peak, its run and its rank had as much. */
static struct error *add_family_peaks(struct sweep *sweep, const struct view *view)
{
	const struct profile *profile = view->profile;
	AUTO(free) bool *is_partial = calloc(profile->runs.count + 1ULL, sizeof(bool));
	if (!is_partial)
		return error_no_memory();
	for (uint32_t i = 0; i < profile->threads.count; i++)
		is_partial[profile->processes.items[profile->threads.items[i].process].run] |=
			!is_chosen(view, i);
	vec_each(size, &profile->sizes) {
		const struct profile_process *process = &profile->processes.items[size->process];
		if (size->kind != PROFILE_SIZE_FAMILY || is_partial[process->run])
			continue;
		struct level *run = &sweep->runs.items[process->run];
		struct level *rank = level_of_rank(sweep, process->rank);
		if (!rank)
			return error_no_memory();
		run->peak = MAX(run->peak, size->bytes);
		rank->peak = MAX(rank->peak, size->bytes);
	}
	return NULL;
}

static int by_rank(const void *a, const void *b)
{
	return COMPARE(((const struct rank_peak *)a)->rank, ((const struct rank_peak *)b)->rank);
}

static struct error *take_peaks(struct resident *resident, const struct sweep *sweep)
{
	uint32_t runs = 0;
	vec_each(run, &sweep->runs) {
		resident->peak += run->peak;
		runs += run->peak > 0;
	}
	resident->is_sum_of_peaks = runs > 1;
	vec_each(process, &sweep->processes)
		if (!vec_push(&resident->process_peaks, process->peak))
			return error_no_memory();
	vec_each(entry, &sweep->rank_places.entries) {
		struct rank_peak peak = {(uint32_t)entry->key,
					 sweep->ranks.items[entry->value].peak};
		if (peak.rank != NO_INDEX && peak.bytes && !vec_push(&resident->rank_peaks, peak))
			return error_no_memory();
	}
	vec_sort(&resident->rank_peaks, by_rank);
	return NULL;
}

struct error *resident_init(struct resident *resident, const struct view *view)
{
	*resident = (struct resident){0};
	const struct profile *profile = view->profile;
	SCOPED(sweep_fini) struct sweep sweep = {0};
	SCOPED(vec_fini) change_list changes = {0};
	AUTO(free) bool *is_kept = calloc(profile->processes.count + 1ULL, sizeof(bool));
	if (!is_kept || !vec_resize(&sweep.processes, profile->processes.count) ||
	    !vec_resize(&sweep.runs, profile->runs.count))
		return error_no_memory();
	for (uint32_t i = 0; i < profile->threads.count; i++)
		is_kept[profile->threads.items[i].process] |= is_chosen(view, i);
	TRY(list_changes(profile, is_kept, &changes));
	vec_each(change, &changes) {
		uint64_t before = sweep.all.now;
		TRY(sweep_take(&sweep, profile, change));
		if (sweep.all.now != before &&
		    !vec_push(&resident->steps,
			      (struct resident_step){change->time, sweep.all.now}))
			return error_no_memory();
	}
	TRY(add_family_peaks(&sweep, view));
	return take_peaks(resident, &sweep);
}

void resident_curves_fini(resident_curves *curves)
{
	vec_each(curve, curves)
		vec_fini(&curve->steps);
	vec_fini(curves);
}

struct error *resident_curves_init(resident_curves *curves, const struct resident *resident,
				   const struct view *view, uint32_t most)
{
	*curves = (resident_curves){0};
	SCOPED(vec_fini) VEC(struct keyed_row) order = {0};
	for (uint32_t row = 0; row < resident->process_peaks.count; row++) {
		uint64_t peak = resident->process_peaks.items[row];
		if (peak && !vec_push(&order, (struct keyed_row){~peak, row}))
			return error_no_memory();
	}
	SCOPED(id_map_fini) struct id_map places = {0};
	AUTO(free) bool *is_kept = calloc(resident->process_peaks.count + 1ULL, sizeof(bool));
	if (!is_kept || !sort_by_key(order.items, order.count, sizeof(*order.items)))
		return error_no_memory();
	for (uint32_t i = 0; i < MIN(order.count, most); i++) {
		uint32_t process = order.items[i].row;
		is_kept[process] = true;
		if (!id_map_set(&places, process, i) ||
		    !vec_push(curves, (struct resident_curve){.process = process}))
			return error_no_memory();
	}
	SCOPED(vec_fini) change_list changes = {0};
	TRY(list_changes(view->profile, is_kept, &changes));
	vec_each(change, &changes)
		if (!vec_push(&curves->items[id_map_get(&places, change->process)].steps,
			      (struct resident_step){change->time, change->bytes}))
			return error_no_memory();
	return NULL;
}

#define NOT_ALLOCATION ", by the stack that first touched each page, and not by who allocated it"

const char *resident_meaning_of(const char *event)
{
	if (text_equal(event, PROFILE_RESIDENT_PEAK))
		return "these are the resident bytes at each process's own peak" NOT_ALLOCATION;
	if (text_equal(event, PROFILE_RESIDENT_END))
		return "these are the resident bytes when each process was last seen" NOT_ALLOCATION;
	return NULL;
}

const char *resident_event_meaning(const struct view *view)
{
	return view->event.unit == PROFILE_UNIT_BYTES && view->event.name
		       ? resident_meaning_of(view_event_name(view))
		       : NULL;
}
