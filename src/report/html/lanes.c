#include "report/html/lanes.h"

#include "base/containers/id_map.h"
#include "base/containers/sort.h"

enum { MOST_SAMPLES_BY_RANK = 1 << 21 };

void html_lanes_fini(struct html_lanes *lanes)
{
	vec_fini(&lanes->list);
	vec_fini(&lanes->of_thread);
	vec_fini(&lanes->shared_ranks);
}

struct busy_thread {
	uint64_t key; // the busiest has the least
	uint32_t thread;
};

static struct error *add_rank_slots(struct html_lanes *lanes, const struct profile *profile)
{
	SCOPED(id_map_fini) struct id_map slots = {0};
	uint32_t *of_thread = lanes->of_thread.items, shared = lanes->list.count - 1;
	uint64_t samples = 0;
	vec_each(total, &profile->totals) {
		uint32_t rank = html_process_of(profile, total->activity.thread)->rank;
		if (of_thread[total->activity.thread] != shared || rank == NO_INDEX)
			continue;
		samples += total->samples;
		if (id_map_get(&slots, rank) == NO_INDEX &&
		    !id_map_set(&slots, rank, lanes->list.count + slots.entries.count))
			return error_no_memory();
	}
	// With a slot for each of very many ranks, almost every sample takes room of its own.
	if ((slots.entries.count > lanes->list.count && samples > MOST_SAMPLES_BY_RANK) ||
	    lanes->list.count + slots.entries.count > 1U << HTML_SLOT_BITS)
		return NULL;
	vec_each(slot, &slots.entries)
		if (!vec_push(&lanes->shared_ranks, (uint32_t)slot->key))
			return error_no_memory();
	for (uint32_t thread = 0; thread < lanes->of_thread.count; thread++) {
		uint32_t slot = id_map_get(&slots, html_process_of(profile, thread)->rank);
		if (of_thread[thread] == shared && slot != NO_INDEX)
			of_thread[thread] = slot;
	}
	return NULL;
}

struct error *html_lanes_init(struct html_lanes *lanes, const struct profile *profile,
			      uint32_t most)
{
	uint32_t count = profile->threads.count;
	AUTO(free) uint64_t *weights = calloc(count + 1ULL, sizeof(*weights));
	SCOPED(vec_fini) VEC(struct busy_thread) busy = {0};
	if (!weights || !vec_resize(&lanes->of_thread, count))
		return error_no_memory();
	vec_each(total, &profile->totals)
		weights[total->activity.thread] += total->weight ?: 1;
	for (uint32_t thread = 0; thread < count; thread++)
		if (weights[thread] &&
		    !vec_push(&busy, (struct busy_thread){~weights[thread], thread}))
			return error_no_memory();
	if (!sort_by_key(busy.items, busy.count, sizeof(*busy.items)))
		return error_no_memory();

	uint32_t own = busy.count <= most ? busy.count : most - 1;
	for (uint32_t i = 0; i < own; i++)
		busy.items[i].key = (uint64_t)html_process_of(profile, busy.items[i].thread)->rank
					    << 32 |
				    busy.items[i].thread;
	if (!sort_by_key(busy.items, own, sizeof(*busy.items)) ||
	    !vec_resize(&lanes->list, MIN(busy.count, most)))
		return error_no_memory();
	for (uint32_t i = 0; i < busy.count; i++) {
		uint32_t lane = MIN(i, own);
		lanes->of_thread.items[busy.items[i].thread] = lane;
		lanes->list.items[lane].thread = busy.items[i].thread;
		lanes->list.items[lane].threads++;
	}
	return own < busy.count ? add_rank_slots(lanes, profile) : NULL;
}

enum { BEGAN_BY_EXEC = 1 << 0, ENDED_BY_EXEC = 1 << 1 };

/* An exec ends one row of processes and begins another, with the same pid at the same moment. */
static struct error *find_execs(const struct profile *profile, uint8_t *execs)
{
	SCOPED(id_map_fini) struct id_map latest = {0};
	const struct profile_process *rows = profile->processes.items;
	for (uint32_t row = 0; row < profile->processes.count; row++) {
		uint64_t key = (uint64_t)rows[row].run << 32 | rows[row].pid;
		uint32_t before = id_map_get(&latest, key);
		if (before != NO_INDEX && rows[before].end_time == rows[row].start_time) {
			execs[before] |= ENDED_BY_EXEC;
			execs[row] |= BEGAN_BY_EXEC;
		}
		if (!id_map_set(&latest, key, row))
			return error_no_memory();
	}
	return NULL;
}

static void write_thread(const struct profile *profile, uint32_t row, const uint8_t *execs,
			 struct json *json)
{
	const struct profile_thread *thread = &profile->threads.items[row];
	const struct profile_process *process = html_process_of(profile, row);
	json_string(json, "name", profile_text(profile, thread->name ?: process->name));
	json_unsigned(json, "tid", thread->tid);
	json_unsigned(json, "pid", process->pid);
	json_unsigned(json, "process", thread->process);
	if (process->rank != NO_INDEX)
		json_unsigned(json, "rank", process->rank);
	if (execs[thread->process] && thread->tid == process->pid)
		json_string(json, "exec",
			    execs[thread->process] & ENDED_BY_EXEC ? "before" : "after");
}

struct error *html_lanes_write(const struct html_lanes *lanes, const struct profile *profile,
			       struct json *json)
{
	AUTO(free) uint8_t *execs = calloc(profile->processes.count + 1ULL, sizeof(*execs));
	TRY(execs ? find_execs(profile, execs) : error_no_memory());
	json_begin_array(json, "shared_ranks");
	vec_each(rank, &lanes->shared_ranks)
		json_unsigned(json, NULL, *rank);
	json_end_array(json);
	json_begin_array(json, "lanes");
	vec_each(lane, &lanes->list) {
		json_begin_object(json, NULL);
		json_unsigned(json, "threads", lane->threads);
		if (lane->threads == 1)
			write_thread(profile, lane->thread, execs, json);
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}
