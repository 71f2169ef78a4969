/* No finding, but a hint: sleeping may be what a server should do, yet it must not go unexplained.
 */
#include "analysis/findings/finding.h"
#include "base/text/figure.h"

static bool waits_for_own_task(const struct wait_site *site)
{
	return site->kind == PROFILE_OBJECT_CONDITION || site->kind == PROFILE_OBJECT_SEMAPHORE ||
	       site->kind == PROFILE_OBJECT_BARRIER || site->kind == PROFILE_OBJECT_FUTEX ||
	       site->kind == PROFILE_OBJECT_CHILD || site->kind == PROFILE_OBJECT_THREAD;
}

struct error *find_other_waits(struct findings *findings)
{
	const struct run_time *time = findings->time;
	uint64_t blocked = time->in_kind[TIME_BLOCKED];
	if (blocked < time->whole / 5)
		return NULL;
	const struct wait_site *named = NULL;
	vec_each(site, &findings->waits->brief) {
		if (profile_object_is_io(site->kind) || profile_object_is_lock(site->kind) ||
		    site->blocked_ns < blocked / 5)
			continue;
		// The largest, but a join or a queue only passes on the wait of another thread.
		if (!named || (waits_for_own_task(named) && !waits_for_own_task(site)))
			named = site;
	}
	if (!named)
		return NULL;
	return findings_hint(
		findings,
		FINDING_TEXT(
			findings,
			"the other waits include %s in %s, called by %s; 'sonde report' lists them all",
			figure_ns(named->blocked_ns).text, named->call ?: "the kernel",
			finding_function(findings, named->location)));
}
