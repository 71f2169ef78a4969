#include "counting/totals.h"

#include "os/sysfs.h"

static struct error *add_total(struct profile *profile, uint32_t index, const struct event *event,
			       struct reading reading, const char *unavailable, uint64_t cpu_ns)
{
	if (unavailable || reading.running_ns || event->terms[0].type == PERF_TYPE_SOFTWARE)
		return count_rows_add(profile, NO_INDEX, index, reading, unavailable);
	// The kernel may leave out the time of a counter that never ran, which would pass for 0.
	reading.enabled_ns = reading.enabled_ns ?: cpu_ns;
	if (reading.enabled_ns && sysfs_amount(sysfs_read("/proc/sys/kernel/nmi_watchdog").text))
		unavailable =
			"it never had its turn on the hardware, where the NMI watchdog holds a "
			"counter; count fewer events at once, or set 'sysctl kernel.nmi_watchdog=0'";
	return count_rows_add(profile, NO_INDEX, index, reading, unavailable);
}

struct error *totals_store(struct profile *profile, const struct event_list *events,
			   const struct counters *counters, const struct reading *readings,
			   const uint64_t usage[static USAGE_KINDS])
{
	for (uint32_t i = 0; i < events->events.count; i++) {
		const char *unavailable = counters_unavailable(counters, i);
		// The kernel accounts the same switches for any user.
		if (unavailable && counters_domain(counters, i) != EVENT_DOMAIN_USER &&
		    event_is_software(&events->events.items[i], PERF_COUNT_SW_CONTEXT_SWITCHES))
			TRY(count_rows_add(
				profile, NO_INDEX, i,
				(struct reading){.value = usage[USAGE_VOLUNTARY_SWITCHES] +
							  usage[USAGE_INVOLUNTARY_SWITCHES]},
				NULL));
		else
			TRY(add_total(profile, i, &events->events.items[i], readings[i],
				      unavailable, usage[USAGE_CPU_TIME]));
	}
	for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++)
		TRY(count_rows_add(profile, NO_INDEX, count_rows_usage_event(profile, kind),
				   (struct reading){.value = usage[kind]}, NULL));
	struct profile_run *run = vec_last(&profile->runs);
	run->flags |= PROFILE_RUN_CPU_TIME;
	run->duration_ns = usage[USAGE_WALL_TIME];
	run->user_ns = usage[USAGE_USER_TIME];
	run->system_ns = usage[USAGE_SYSTEM_TIME];
	return NULL;
}
