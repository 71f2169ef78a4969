#include "counting/live_usage.h"

#include <stdio.h>

#include "base/clock.h"
#include "os/procfs.h"

void live_usage_fini(struct live_usage *usage)
{
	id_map_fini(&usage->threads);
	vec_fini(&usage->switches);
}

static uint64_t growth(uint64_t before, uint64_t after)
{
	return after > before ? after - before : 0;
}

/* /proc has switches only by thread, and forgets a thread that has exited. */
static bool look_at_thread(struct live_usage *usage, uint32_t tid, struct buffer *text)
{
	char name[48];
	snprintf(name, sizeof(name), "task/%u/status", tid);
	const char *status = procfs_read(usage->pid, name, text);
	if (!status)
		return true;
	if (id_map_get(&usage->threads, tid) == NO_INDEX &&
	    !(id_map_set(&usage->threads, tid, usage->switches.count) &&
	      vec_push(&usage->switches, (struct thread_switches){0})))
		return false;
	struct thread_switches *before = &usage->switches.items[id_map_get(&usage->threads, tid)];
	struct thread_switches now = {
		procfs_status_number(status, "voluntary_ctxt_switches:", 10, 0),
		procfs_status_number(status, "nonvoluntary_ctxt_switches:", 10, 0)};
	usage->last[USAGE_VOLUNTARY_SWITCHES] += growth(before->voluntary, now.voluntary);
	usage->last[USAGE_INVOLUNTARY_SWITCHES] += growth(before->involuntary, now.involuntary);
	usage->last[USAGE_PEAK_MEMORY] = MAX(usage->last[USAGE_PEAK_MEMORY],
					     procfs_status_number(status, "VmHWM:", 10, 0) << 10);
	*before = now;
	return true;
}

struct error *live_usage_look(struct live_usage *usage)
{
	struct procfs_stat stat;
	if (usage->has_ended || !procfs_stat_of(usage->pid, &stat) ||
	    (usage->was_seen && stat.start_ns != usage->start_ns)) {
		usage->has_ended = true;
		return NULL;
	}
	usage->last[USAGE_MINOR_FAULTS] = stat.minor_faults;
	usage->last[USAGE_MAJOR_FAULTS] = stat.major_faults;
	usage->last[USAGE_USER_TIME] = stat.user_ns;
	usage->last[USAGE_SYSTEM_TIME] = stat.system_ns;
	clockid_t clock;
	if (clock_getcpuclockid((pid_t)usage->pid, &clock) == 0)
		usage->last[USAGE_CPU_TIME] = MAX(usage->last[USAGE_CPU_TIME], clock_read(clock));

	SCOPED(buffer_fini) struct buffer text = {0};
	SCOPED(vec_fini) pid_list tids = {0};

	if (!procfs_list_threads(usage->pid, &tids))
		return error_no_memory();
	vec_each(tid, &tids)
		if (!look_at_thread(usage, *tid, &text))
			return error_no_memory();
	if (!usage->was_seen)
		memcpy(usage->first, usage->last, sizeof(usage->first));
	usage->was_seen = true;
	usage->start_ns = stat.start_ns;
	usage->has_ended = !procfs_is_alive(usage->pid);
	return NULL;
}

void live_usage_add(const struct live_usage *usage, uint64_t sum[static USAGE_KINDS])
{
	for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++)
		sum[kind] = kind == USAGE_PEAK_MEMORY
				    ? MAX(sum[kind], usage->last[kind])
				    : sum[kind] + growth(usage->first[kind], usage->last[kind]);
}
