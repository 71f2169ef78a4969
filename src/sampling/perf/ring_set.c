#include "sampling/perf/ring_set.h"

#include <errno.h>
#include <sys/resource.h>

#include "base/log.h"
#include "events/machine.h"
#include "os/procfs.h"

static void close_rings(struct cpu_rings *rings)
{
	ring_close(&rings->samples);
	ring_close(&rings->tracking);
}

static void close_all(struct ring_set *set)
{
	vec_each(rings, &set->cpus)
		close_rings(rings);
	set->open_count = 0;
}

void ring_set_fini(struct ring_set *set)
{
	close_all(set);
	vec_fini(&set->cpus);
	free(set->open);
}

/* The kernel grants each user an amount for every CPU that is online, and then each process its
 * RLIMIT_MEMLOCK. The user's other processes may have taken some of the first. */
static uint64_t locked_memory_allowance(uint32_t online_count, uint32_t neighbours)
{
	struct rlimit limit;
	if (geteuid() == 0 || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur > UINT32_MAX)
		return UINT64_MAX;
	uint64_t for_the_user =
		procfs_setting("/proc/sys/kernel/perf_event_mlock_kb", 516) * 1024 * online_count;
	return for_the_user / (neighbours + 1ULL) + limit.rlim_cur;
}

/* On hundreds of CPUs the kernel's own grant gives short rings, and the usual limit is not to
 * blame. */
static bool is_limited_by_ulimit(const struct ring_plan *plan)
{
	enum { USUAL_LIMIT = 8 << 20, COMFORTABLE_SLOTS = 12 };
	struct rlimit limit = {0};
	getrlimit(RLIMIT_MEMLOCK, &limit);
	return plan->copy_bytes < RING_USUAL_COPY ||
	       (limit.rlim_cur < USUAL_LIMIT &&
		plan->sample_ring_bytes < COMFORTABLE_SLOTS * plan->copy_bytes);
}

static struct error *open_rings(struct ring_set *set, struct cpu_rings *rings,
				uint32_t sample_bytes, uint32_t tracking_bytes)
{
	struct error *err = ring_open(&rings->samples, rings->cpu, sample_bytes,
				      MIN(set->plan.watermark_bytes, sample_bytes / 2))
				    ?: ring_open(&rings->tracking, rings->cpu, tracking_bytes, 1);
	if (err) {
		close_rings(rings);
		if (err->code == ERROR_LIMIT)
			set->limit = err->errnum == ENOMEM ? "the limit on memory" : "'ulimit -l'";
		return err;
	}
	set->open[set->open_count] = rings;
	set->open_count++;
	return NULL;
}

static struct error *open_as_planned(struct ring_set *set, const cpu_list *online)
{
	for (uint32_t i = 0; i < online->count; i++)
		if (online->items[i].is_allowed)
			TRY(open_rings(set, &set->cpus.items[i], set->plan.sample_ring_bytes,
				       set->plan.tracking_ring_bytes));
	return NULL;
}

struct error *ring_set_open(struct ring_set *set, uint64_t period_ns, uint32_t neighbours,
			    bool on_all_cpus)
{
	SCOPED(vec_fini) cpu_list online = {0};
	if (!machine_list_cpus(&online) ||
	    !(set->open = calloc(online.count, sizeof(struct cpu_rings *))))
		return error_no_memory();
	struct ring_needs needs = {.period_ns = period_ns,
				   .budget_bytes =
					   locked_memory_allowance(online.count, neighbours),
				   .page_size = sysconf(_SC_PAGESIZE)};
	vec_each(cpu, &online) {
		if (!vec_push(&set->cpus, (struct cpu_rings){.cpu = cpu->number}))
			return error_no_memory();
		cpu->is_allowed |= on_all_cpus;
		needs.cpu_count += cpu->is_allowed;
	}
	set->limit = ring_plan_for(&needs).is_limited ? "'ulimit -l'" : NULL;
	while ((set->plan = ring_plan_for(&needs)).copy_bytes) {
		AUTO(error_free) struct error *err = open_as_planned(set, &online);
		log_at(LOG_STEPS,
		       "rings of %u KB on %u of %u CPUs, with stack copies of %u bytes: %s",
		       set->plan.sample_ring_bytes >> 10, needs.cpu_count, online.count,
		       set->plan.copy_bytes, err ? err->message : "granted");
		set->is_limited_by_ulimit = set->limit && is_limited_by_ulimit(&set->plan);
		if (!err || err->code != ERROR_LIMIT)
			return TAKE(err);
		close_all(set);
		needs.budget_bytes = ring_plan_total(&set->plan, &needs) - 1;
	}
	return error_new(ERROR_LIMIT, "no memory can be locked for perf_event; raise %s",
			 set->limit);
}

struct error *ring_set_add(struct ring_set *set, struct cpu_rings *rings)
{
	// The first rings may have been sized for a few CPUs, and hundreds may follow.
	enum { LARGEST_LATE_RING = 512 << 10, LARGEST_LATE_TRACKING_RING = 64 << 10 };
	uint32_t size = set->open_count < 8 ? set->plan.sample_ring_bytes
					    : MIN(set->plan.sample_ring_bytes, LARGEST_LATE_RING);
	for (;; size /= 2) {
		struct error *err =
			open_rings(set, rings, size,
				   MIN(set->plan.tracking_ring_bytes, LARGEST_LATE_TRACKING_RING));
		if (!err || err->code != ERROR_LIMIT || size / 2 < 2 * set->plan.copy_bytes)
			return err;
		error_free(err);
	}
}

bool ring_set_has_tracking_records(const struct ring_set *set)
{
	for (uint32_t i = 0, count = set->open_count; i < count; i++)
		if (ring_backlog(&set->open[i]->tracking))
			return true;
	return false;
}
