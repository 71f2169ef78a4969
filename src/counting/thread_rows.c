#include "counting/thread_rows.h"

#include "base/containers/id_map.h"
#include "events/count_rows.h"

struct term_count {
	struct reading reading;
	bool is_known;
};

struct history {
	struct profile *profile;
	const struct event_list *events;
	uint32_t first_process, first_thread;
	struct id_map threads; // by tid: the row of its latest bearer
	uint32_t first_term[STOPWATCH + 1], terms;
	VEC(struct term_count) counts; // `terms` for each thread
};

static void history_fini(struct history *history)
{
	id_map_fini(&history->threads);
	vec_fini(&history->counts);
}

static struct term_count *counts_of(const struct history *history, uint32_t thread, uint32_t event)
{
	return &history->counts.items[(size_t)(thread - history->first_thread) * history->terms +
				      history->first_term[event]];
}

static struct error *add_thread(struct history *history, struct profile_thread thread)
{
	bool added = id_map_set(&history->threads, thread.tid, history->profile->threads.count) &&
		     vec_push(&history->profile->threads, thread) &&
		     vec_resize(&history->counts, (uint64_t)history->counts.count + history->terms);
	return added ? NULL : error_no_memory();
}

/* The parent is unknown if a record was lost. */
static struct error *add_child(struct history *history, const struct thread_entry *entry,
			       uint32_t parent)
{
	struct profile *profile = history->profile;
	struct profile_thread thread = {.start_time = entry->time,
					.end_time = 0,
					.process = history->first_process,
					.tid = entry->tid};
	if (parent == NO_INDEX && entry->tid != entry->pid)
		parent = id_map_get(&history->threads, entry->pid);
	if (parent != NO_INDEX) {
		thread.process = profile->threads.items[parent].process;
		thread.name = profile->threads.items[parent].name;
	}
	if (profile->processes.items[thread.process].pid != entry->pid) {
		TRY(count_rows_add_process(profile, thread.process, entry->pid, entry->time));
		thread.process = profile->processes.count - 1;
		vec_last(&profile->processes)->name = thread.name;
	}
	return add_thread(history, thread);
}

static struct error *take(struct history *history, const struct thread_entry *entry)
{
	if (entry->kind == THREAD_BORN)
		return add_child(history, entry, id_map_get(&history->threads, entry->parent_tid));
	if (id_map_get(&history->threads, entry->tid) == NO_INDEX)
		TRY(add_child(history, entry, NO_INDEX));
	uint32_t row = id_map_get(&history->threads, entry->tid);
	struct profile_thread *thread = &history->profile->threads.items[row];
	struct profile_process *process = &history->profile->processes.items[thread->process];
	if (entry->kind == THREAD_ENDED) {
		thread->end_time = entry->time;
		return NULL;
	}
	if (entry->kind == THREAD_COUNTED) {
		struct term_count *count = counts_of(history, row, entry->event) + entry->term;
		reading_add_between(&count->reading, (struct reading){0}, entry->reading);
		count->is_known = !entry->cpus_missing;
		thread->end_time = entry->time;
		return NULL;
	}
	TRY(profile_intern_string(history->profile, entry->name, &thread->name));
	if (entry->kind == THREAD_EXECUTED)
		process->name = thread->name;
	if (entry->kind == THREAD_EXECUTED && entry->rank != NO_INDEX)
		process->rank = entry->rank;
	return NULL;
}

struct reading thread_rows_join(const struct event *event, struct reading *terms,
				struct reading stopwatch)
{
	uint64_t whole_ns = stopwatch.running_ns;
	for (uint32_t i = 0; i < event->term_count; i++) {
		// The times of two counters differ a little without any multiplexing.
		bool took_turns = event->terms[i].type != PERF_TYPE_SOFTWARE &&
				  terms[i].running_ns < whole_ns - whole_ns / 100;
		terms[i].enabled_ns = took_turns ? whole_ns : terms[i].running_ns;
	}
	return reading_of_terms(event, terms);
}

static struct error *store_thread(const struct history *history, const struct counters *counters,
				  uint32_t row, const char *why_unknown)
{
	struct profile *profile = history->profile;
	const struct term_count *stopwatch = counts_of(history, row, STOPWATCH);
	for (uint32_t i = 0; i < history->events->events.count; i++) {
		const struct event *event = &history->events->events.items[i];
		struct reading terms[EVENT_MAX_TERMS] = {0};
		bool is_known = stopwatch->is_known;
		for (uint32_t term = 0; term < event->term_count; term++) {
			terms[term] = counts_of(history, row, i)[term].reading;
			is_known &= counts_of(history, row, i)[term].is_known;
		}
		TRY(count_rows_add(profile, row, i,
				   thread_rows_join(event, terms, stopwatch->reading),
				   counters_unavailable(counters, i)
					   ?: is_known ? NULL
						       : why_unknown));
	}
	const struct profile_thread *thread = &profile->threads.items[row];
	if (!thread->end_time)
		return NULL;
	return count_rows_add(profile, row, count_rows_usage_event(profile, USAGE_WALL_TIME),
			      (struct reading){.value = thread->end_time - thread->start_time},
			      NULL);
}

struct error *thread_rows_store(struct profile *profile, const thread_entries *entries,
				const struct event_list *events, const struct counters *counters,
				const char *why_unknown)
{
	SCOPED(history_fini)
	struct history history = {.profile = profile,
				  .events = events,
				  .first_process = profile->processes.count - 1,
				  .first_thread = profile->threads.count};
	for (uint32_t i = 0; i < events->events.count; i++) {
		history.first_term[i] = history.terms;
		history.terms += events->events.items[i].term_count;
	}
	history.first_term[STOPWATCH] = history.terms++;
	const struct profile_process *command = vec_last(&profile->processes);
	TRY(add_thread(&history, (struct profile_thread){.start_time = command->start_time,
							 .end_time = 0,
							 .process = history.first_process,
							 .tid = command->pid,
							 .name = command->name}));
	vec_each(entry, entries)
		TRY(take(&history, entry));
	for (uint32_t row = history.first_thread; row < profile->threads.count; row++)
		TRY(store_thread(&history, counters, row, why_unknown));
	return NULL;
}
