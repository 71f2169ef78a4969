/* No finding, but a hint: sleeping may be what a server should do, yet it must not go unexplained.
 */
#include "analysis/findings/finding.h"
#include "base/text/figure.h"

struct error *find_other_waits(struct findings *findings)
{
	const struct run_time *time = findings->time;
	uint64_t blocked = time->in_kind[TIME_BLOCKED];
	if (blocked < time->whole / 5)
		return NULL;
	vec_each(site, &findings->waits->brief) {
		if (profile_object_is_io(site->kind) || profile_object_is_lock(site->kind) ||
		    site->blocked_ns < blocked / 5)
			continue;
		return findings_hint(
			findings,
			FINDING_TEXT(
				findings,
				"the largest of the other waits is %s in %s, called by %s; 'sonde report' lists them all",
				figure_ns(site->blocked_ns).text, site->call ?: "the kernel",
				finding_function(findings, site->location)));
	}
	return NULL;
}
