#include "counting/late_counters.h"

#include <errno.h>
#include <sys/wait.h>

#include "base/log.h"
#include "events/perf_open.h"
#include "events/perf_ring.h"

struct late_thread {
	uint32_t tid;
	struct counters *counters;
};

struct error *late_counters_are_needed(int cpu, bool *out)
{
	struct perf_event_attr attr = perf_event_software(PERF_COUNT_SW_DUMMY);
	attr.inherit = attr.inherit_stat = 1;
	AUTO(close) int fd = perf_event_open_on(&attr, 0, cpu);
	if (fd < 0)
		return perf_event_refusal(errno);
	SCOPED(ring_close) struct ring ring = {0};
	TRY(ring_map(&ring, fd, sysconf(_SC_PAGESIZE)));
	pid_t child = fork();
	if (child < 0)
		return error_system(errno, "fork");
	if (child == 0)
		_exit(0);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	ring_refresh(&ring);
	*out = ring.head == ring.tail;
	return NULL;
}

static void forget(struct late_counters *late, struct late_thread *thread)
{
	id_table_remove(&late->threads, thread->tid);
	counters_free(thread->counters);
	free(thread);
}

void late_counters_fini(struct late_counters *late)
{
	id_table_each(struct late_thread, thread, &late->threads)
		forget(late, thread);
	id_table_fini(&late->threads);
}

struct error *late_counters_follow(struct late_counters *late, uint32_t tid,
				   enum counter_scope scope)
{
	// One that had the id before gave it up by an exec, or the record of its end was lost.
	struct late_thread *thread = id_table_get(&late->threads, tid);
	if (thread)
		forget(late, thread);
	AUTO(counters_free) struct counters *counters = NULL;
	TRY(counters_open(late->events, scope, tid, &counters));
	if (!(thread = id_table_add(&late->threads, tid, sizeof(*thread))))
		return error_no_memory();
	*thread = (struct late_thread){tid, TAKE(counters)};
	log_at(LOG_STEPS, "counting thread %u", tid);
	return NULL;
}

static bool append_counts(const struct late_counters *late, const struct counters *counters,
			  struct thread_entry entry, thread_entries *out)
{
	struct thread_entry stopwatch = entry;
	stopwatch.event = STOPWATCH;
	for (entry.event = 0; entry.event < late->events->events.count; entry.event++) {
		uint32_t terms = late->events->events.items[entry.event].term_count;
		for (entry.term = 0; entry.term < terms; entry.term++) {
			if (read(counters_fd(counters, entry.event, entry.term), &entry.reading,
				 sizeof(entry.reading)) != sizeof(entry.reading))
				continue;
			if (!vec_push(out, entry))
				return false;
			stopwatch.reading.running_ns = entry.reading.enabled_ns;
		}
	}
	return vec_push(out, stopwatch);
}

struct error *late_counters_collect(struct late_counters *late, const struct thread_entry *ended,
				    thread_entries *out)
{
	struct late_thread *thread = id_table_get(&late->threads, ended->tid);
	if (!thread)
		return NULL;
	struct thread_entry counted = {.time = ended->time,
				       .kind = THREAD_COUNTED,
				       .pid = ended->pid,
				       .tid = ended->tid,
				       .reading = {0}};
	bool has_memory = append_counts(late, thread->counters, counted, out);
	forget(late, thread);
	return has_memory ? NULL : error_no_memory();
}
