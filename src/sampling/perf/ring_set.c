#include "sampling/perf/ring_set.h"

#include <sys/resource.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "events/machine.h"
#include "os/procfs.h"
#include "sampling/perf/decode.h"

static void close_rings(struct ring_set *set)
{
	vec_each(rings, &set->cpus) {
		ring_close(&rings->samples);
		ring_close(&rings->tracking);
	}
}

void ring_set_fini(struct ring_set *set)
{
	close_rings(set);
	vec_fini(&set->cpus);
	vec_fini(&set->filled);
}

/* The program inherits our affinity. */
static struct error *list_cpus(struct ring_set *set, struct ring_needs *needs)
{
	SCOPED(vec_fini) cpu_list online = {0};
	if (!machine_list_cpus(&online))
		return error_no_memory();
	vec_each(cpu, &online) {
		if (!vec_push(&set->cpus, (struct cpu_rings){cpu->number, cpu->is_allowed}))
			return error_no_memory();
		needs->busy_cpu_count += cpu->is_allowed;
	}
	needs->cpu_count = set->cpus.count;
	return vec_reserve(&set->filled, 2 * set->cpus.count) ? NULL : error_no_memory();
}

/* All of a user's processes share the first part, so less may really be left. */
static uint64_t locked_memory_allowance(uint32_t cpu_count, uint32_t neighbours)
{
	struct rlimit limit;
	if (geteuid() == 0 || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 ||
	    limit.rlim_cur > RING_MOST_BYTES)
		return RING_MOST_BYTES;
	return procfs_setting("/proc/sys/kernel/perf_event_mlock_kb", 516) * 1024 * cpu_count /
		       (neighbours + 1ULL) +
	       limit.rlim_cur;
}

static struct error *open_rings(struct ring_set *set)
{
	const struct ring_plan *plan = &set->plan;
	vec_each(rings, &set->cpus) {
		uint32_t size = rings->is_busy ? plan->busy_ring_bytes : plan->idle_ring_bytes;
		TRY(ring_open(&rings->samples, rings->cpu, size,
			      MIN(plan->watermark_bytes, size / 4)));
		TRY(ring_open(&rings->tracking, rings->cpu, plan->tracking_ring_bytes, 1));
	}
	return NULL;
}

static uint64_t read_clock_offset(void)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	const char *text = procfs_read(getpid(), "timens_offsets", &buffer);
	if (!text || !text_starts_with(text, "monotonic"))
		return 0;
	char *rest;
	uint64_t seconds = strtoll(text + strlen("monotonic"), &rest, 10);
	return seconds * NS_PER_SECOND + strtoull(rest, NULL, 10);
}

struct error *ring_set_open(struct ring_set *set, uint64_t period_ns, uint32_t neighbours)
{
	struct ring_needs needs = {.period_ns = period_ns, .page_size = sysconf(_SC_PAGESIZE)};
	set->clock_offset = read_clock_offset();
	TRY(list_cpus(set, &needs));
	needs.budget_bytes = locked_memory_allowance(needs.cpu_count, neighbours);
	while ((set->plan = ring_plan_for(&needs)).copy_bytes) {
		AUTO(error_free) struct error *err = open_rings(set);
		log_at(LOG_STEPS, "rings of %u KB with stack copies of %u bytes: %s",
		       set->plan.busy_ring_bytes >> 10, set->plan.copy_bytes,
		       err ? err->message : "granted");
		if (!err || err->code != ERROR_LIMIT)
			return TAKE(err);
		close_rings(set);
		needs.budget_bytes = ring_plan_total(&set->plan, &needs) - 1;
	}
	return error_new(ERROR_LIMIT,
			 "no locked memory is left for perf_event; it needs a higher 'ulimit -l'");
}

static void refresh_ring(struct ring_set *set, struct ring *ring, bool is_tracking)
{
	ring_refresh(ring);
	if (ring->head != ring->tail)
		set->filled.items[set->filled.count++] =
			(struct pending_record){ring, .is_tracking = is_tracking};
}

void ring_set_refresh(struct ring_set *set)
{
	set->horizon = clock_now();
	set->filled.count = 0;
	vec_each(rings, &set->cpus) {
		refresh_ring(set, &rings->tracking, true);
		refresh_ring(set, &rings->samples, false);
	}
}

/* Looks at a ring's oldest record, unless its size says that we already have. */
static bool has_record(const struct ring_set *set, struct pending_record *pending)
{
	struct perf_event_header header;
	if (!pending->size && (pending->size = ring_peek(pending->ring, &header)))
		pending->time =
			ring_word(pending->ring, decode_time_offset(&header)) + set->clock_offset;
	return pending->size && pending->time <= set->horizon;
}

bool ring_set_next(struct ring_set *set, struct pending_record *out)
{
	struct pending_record *oldest = NULL;
	for (uint32_t i = 0; set->filled.items && i < set->filled.count;) {
		struct pending_record *pending = &set->filled.items[i];
		if (!has_record(set, pending)) {
			*pending = set->filled.items[--set->filled.count];
			continue;
		}
		if (!oldest || pending->time < oldest->time)
			oldest = pending;
		i++;
	}
	if (!oldest)
		return false;
	*out = *oldest;
	oldest->size = 0;
	return true;
}
