#include "counting/thread_log.h"

#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>

#include "base/containers/id_map.h"
#include "base/containers/sort.h"
#include "base/io/cursor.h"
#include "counting/late_counters.h"
#include "counting/thread_rows.h"
#include "events/count_rows.h"
#include "events/machine.h"
#include "events/perf_open.h"
#include "events/perf_ring.h"
#include "os/job/process_job.h"

enum {
	LARGEST_RING = 64 << 10,
	SMALLEST_RING = 4 << 10,
	ALL_RINGS = 32 << 20,
	LONGEST_RECORD = 64
};

// Reports births and names.
enum { TRACKER = STOPWATCH + 1 };

/* A ring, and the counter that writes to it. */
struct source {
	int fd;
	uint32_t event, term; // the event may be STOPWATCH or TRACKER
	struct ring ring;
};

struct thread_log {
	const struct event_list *events;
	VEC(struct counters *) cpus;
	VEC(struct source) sources;
	uint16_t cpu_counts[TRACKER + 1][EVENT_MAX_TERMS]; // on how many each term is open
	int anchor_fd;
	thread_entries entries;
	struct id_map gathering; // by thread, event and term: the entry that is adding up its CPUs
	uint32_t first_unranked; // execs from this entry on may still lack their ranks
	bool has_lost;
	bool is_late; // `late` counts the threads, and `cpus` only the totals
	struct late_counters late;
	uint8_t spare[UINT16_MAX];
};

void thread_log_free(struct thread_log *log)
{
	if (!log)
		return;
	vec_each(source, &log->sources) {
		ring_close(&source->ring);
		if (source->event >= STOPWATCH)
			close(source->fd);
	}
	vec_each(counters, &log->cpus)
		counters_free(*counters);
	late_counters_fini(&log->late);
	close_at(&log->anchor_fd);
	vec_fini(&log->sources);
	vec_fini(&log->cpus);
	vec_fini(&log->entries);
	id_map_fini(&log->gathering);
	free(log);
}

const struct counters *thread_log_counters(const struct thread_log *log)
{
	return log->cpus.items[0];
}

static bool add_source(struct thread_log *log, struct source source)
{
	log->cpu_counts[source.event][source.term]++;
	return vec_push(&log->sources, source);
}

/* `role` is TRACKER or STOPWATCH. */
static struct error *open_dummy(struct thread_log *log, int cpu, uint32_t role)
{
	struct perf_event_attr attr = perf_event_software(PERF_COUNT_SW_DUMMY);
	attr.disabled = attr.enable_on_exec = attr.inherit = attr.watermark = attr.sample_id_all =
		1;
	attr.task = attr.comm = attr.comm_exec = role == TRACKER;
	attr.inherit_stat = role == STOPWATCH;
	attr.wakeup_watermark = role == TRACKER && log->is_late; // at once, or else when half full
	attr.sample_type = PERF_SAMPLE_TIME;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	int fd = perf_event_open_on(&attr, 0, cpu);
	if (fd < 0)
		return perf_event_refusal(errno);
	if (add_source(log, (struct source){.fd = fd, .event = role}))
		return NULL;
	close(fd);
	return error_no_memory();
}

static struct error *open_cpu(struct thread_log *log, int cpu)
{
	TRY(open_dummy(log, cpu, TRACKER));
	TRY(open_dummy(log, cpu, STOPWATCH));
	if (!vec_push(&log->cpus, NULL))
		return error_no_memory();
	TRY(counters_open(log->events, COUNT_EACH_EXIT, cpu, vec_last(&log->cpus)));
	const struct counters *counters = *vec_last(&log->cpus);
	for (uint32_t i = 0; i < log->events->events.count; i++) {
		const struct event *event = &log->events->events.items[i];
		const char *here = counters_unavailable(counters, i);
		const char *first = counters_unavailable(thread_log_counters(log), i);
		if (!here != !first)
			return error_new(ERROR_UNSUPPORTED, "%s opens only on some CPUs: %s",
					 event->name, here ?: first);
		for (uint32_t term = 0; term < event->term_count; term++) {
			struct source source = {
				.fd = counters_fd(counters, i, term), .event = i, .term = term};
			if (source.fd >= 0 && !add_source(log, source))
				return error_no_memory();
		}
	}
	return NULL;
}

static struct error *map_rings(struct thread_log *log, uint32_t size)
{
	vec_each(source, &log->sources)
		ring_close(&source->ring);
	vec_each(source, &log->sources)
		TRY(ring_map(&source->ring, source->fd, size));
	return NULL;
}

static struct error *map_largest_rings(struct thread_log *log)
{
	for (uint32_t size = LARGEST_RING; size > SMALLEST_RING; size /= 2) {
		if ((uint64_t)size * log->sources.count > ALL_RINGS)
			continue;
		AUTO(error_free) struct error *err = map_rings(log, size);
		if (!err || err->code != ERROR_LIMIT)
			return TAKE(err);
	}
	return map_rings(log, SMALLEST_RING);
}

struct error *thread_log_new(const struct event_list *events, int epoll_fd, struct thread_log **out)
{
	AUTO(thread_log_free) struct thread_log *log = calloc(1, sizeof(*log));
	if (!log)
		return error_no_memory();
	log->events = log->late.events = events;
	// The kernel swaps the counters of a parent and a child whose sets are alike, and only an
	// inherited counter reports at exit. An event that is not inherited keeps ours with us.
	struct perf_event_attr anchor = perf_event_software(PERF_COUNT_SW_DUMMY);
	if ((log->anchor_fd = perf_event_open_on(&anchor, 0, -1)) < 0)
		return perf_event_refusal(errno);
	SCOPED(vec_fini) cpu_list online = {0};
	if (!machine_list_cpus(&online) || !online.count)
		return error_no_memory();
	TRY(late_counters_are_needed(online.items[0].number, &log->is_late));
	vec_each(cpu, &online)
		TRY(log->is_late ? open_dummy(log, cpu->number, TRACKER)
				 : open_cpu(log, cpu->number));
	if (log->is_late)
		TRY(vec_push(&log->cpus, NULL)
			    ? counters_open(events, COUNT_NEXT_EXEC, 0, log->cpus.items)
			    : error_no_memory());
	TRY(map_largest_rings(log));
	vec_each(source, &log->sources)
		if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, source->fd,
			      &(struct epoll_event){.events = EPOLLIN}) != 0)
			return error_system(errno, "epoll");
	*out = TAKE(log);
	return NULL;
}

struct error *thread_log_follow(struct thread_log *log, uint32_t pid)
{
	return log->is_late ? late_counters_follow(&log->late, pid, COUNT_ONE_PROGRAM) : NULL;
}

/* linux/perf_event.h gives the layouts. False for a record of no interest. */
static bool decode(const struct perf_event_header *header, struct bytes record,
		   struct thread_entry *out)
{
	struct cursor c = cursor_at(record, sizeof(*header));
	struct cursor trailer = cursor_at(record, record.size - sizeof(uint64_t));
	out->time = cursor_le64(&trailer);
	out->pid = cursor_le32(&c);
	out->tid = cursor_le32(&c);
	if (header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT) {
		out->kind = header->type == PERF_RECORD_FORK ? THREAD_BORN : THREAD_ENDED;
		out->tid = cursor_le32(&c);
		out->parent_tid = cursor_le32(&c);
	} else if (header->type == PERF_RECORD_COMM) {
		out->kind =
			header->misc & PERF_RECORD_MISC_COMM_EXEC ? THREAD_EXECUTED : THREAD_NAMED;
		snprintf(out->name, sizeof(out->name), "%s", cursor_string(&c));
		out->rank = NO_INDEX;
	} else if (header->type == PERF_RECORD_READ) {
		out->kind = THREAD_COUNTED;
		out->reading.value = cursor_le64(&c);
		out->reading.enabled_ns = cursor_le64(&c);
		out->reading.running_ns = cursor_le64(&c);
	} else {
		return false;
	}
	return !c.failed;
}

static bool keep(struct thread_log *log, struct thread_entry entry)
{
	if (entry.kind == THREAD_ENDED && !log->is_late)
		return true;
	if (entry.kind != THREAD_COUNTED)
		return vec_push(&log->entries, entry);
	uint64_t key = (uint64_t)entry.tid << 32 | (entry.event * EVENT_MAX_TERMS + entry.term);
	uint32_t row = id_map_get(&log->gathering, key);
	struct reading one = entry.reading;
	if (row == NO_INDEX || !log->entries.items[row].cpus_missing) {
		row = log->entries.count;
		entry.reading = (struct reading){0};
		entry.cpus_missing = log->cpu_counts[entry.event][entry.term];
		if (!vec_push(&log->entries, entry) || !id_map_set(&log->gathering, key, row))
			return false;
	}
	reading_add_between(&log->entries.items[row].reading, (struct reading){0}, one);
	log->entries.items[row].cpus_missing--;
	return true;
}

/* An exec is reported before the new environment is in place, so each is asked about twice. */
static void read_ranks(struct thread_log *log, uint32_t first_new)
{
	for (uint32_t i = log->first_unranked; i < log->entries.count; i++) {
		struct thread_entry *entry = &log->entries.items[i];
		struct launcher_job job;
		if (entry->kind == THREAD_EXECUTED &&
		    process_job_find(entry->pid, &job) == PROCESS_IN_JOB)
			entry->rank = job.rank;
	}
	log->first_unranked = first_new;
}

static struct error *count_late(struct thread_log *log, uint32_t first_new)
{
	// Births first, since a thread's end may have come from another CPU's ring before them.
	uint32_t end = log->entries.count;
	for (uint32_t i = first_new; i < end; i++)
		if (log->entries.items[i].kind == THREAD_BORN)
			TRY(late_counters_follow(&log->late, log->entries.items[i].tid,
						 COUNT_ONE_THREAD));
	for (uint32_t i = first_new; i < end; i++) {
		struct thread_entry entry = log->entries.items[i];
		if (entry.kind == THREAD_ENDED)
			TRY(late_counters_collect(&log->late, &entry, &log->entries));
	}
	return NULL;
}

struct error *thread_log_drain(struct thread_log *log)
{
	uint32_t first_new = log->entries.count;
	vec_each(source, &log->sources) {
		struct ring *ring = &source->ring;
		struct perf_event_header header;
		ring_refresh(ring);
		// The kernel owns up to a loss only with its next record, which may never come.
		log->has_lost |= ring->head - ring->tail > ring->size - LONGEST_RECORD;
		for (size_t size; (size = ring_peek(ring, &header)); ring_consume(ring, size)) {
			struct thread_entry entry = {.event = source->event, .term = source->term};
			log->has_lost |= header.type == PERF_RECORD_LOST;
			if (decode(&header, ring_record(ring, size, log->spare), &entry) &&
			    !keep(log, entry))
				return error_no_memory();
		}
	}
	if (log->is_late)
		TRY(count_late(log, first_new));
	read_ranks(log, first_new);
	return NULL;
}

bool thread_log_read_totals(const struct thread_log *log, struct reading *readings)
{
	if (log->is_late)
		return counters_read(log->cpus.items[0], readings);
	struct reading terms[TRACKER + 1][EVENT_MAX_TERMS] = {0};
	vec_each(source, &log->sources) {
		struct reading one;
		if (read(source->fd, &one, sizeof(one)) != sizeof(one))
			return false;
		reading_add_between(&terms[source->event][source->term], (struct reading){0}, one);
	}
	for (uint32_t i = 0; i < log->events->events.count; i++)
		readings[i] = thread_rows_join(&log->events->events.items[i], terms[i],
					       terms[STOPWATCH][0]);
	return true;
}

struct error *thread_log_store(struct thread_log *log, struct profile *profile)
{
	TRY(thread_log_drain(log));
	if (!sort_by_key(log->entries.items, log->entries.count, sizeof(struct thread_entry)))
		return error_no_memory();
	const char *why_unknown =
		log->is_late	? "a thread ended before it could be counted, or was still running"
		: log->has_lost ? "a thread's record was lost, or it was still running"
				: "a thread was still running, and is only in the total";
	TRY(thread_rows_store(profile, &log->entries, log->events, thread_log_counters(log),
			      why_unknown));
	if (log->is_late)
		TRY(count_rows_add_note(
			profile, "threads-counted-late",
			"this kernel does not report a thread's counts as it exits, so each but the first is counted from when Sonde saw it start; the totals are whole"));
	if (!log->has_lost)
		return NULL;
	return count_rows_add_note(
		profile, "lost-threads",
		"threads came and went too fast for all to be listed; the totals include them");
}
