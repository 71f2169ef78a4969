/* Time in the calls that read and write, running or blocked. */
#include "analysis/findings/finding.h"
#include "analysis/waits/object_kinds.h"
#include "base/text/figure.h"
#include "base/text/text.h"

static const unsigned descriptors = 1U << PROFILE_OBJECT_FILE | 1U << PROFILE_OBJECT_SOCKET |
				    1U << PROFILE_OBJECT_PIPE | 1U << PROFILE_OBJECT_TERMINAL;

static const char *evidence(struct findings *findings, const struct wait_site *site)
{
	if (!site)
		return "";
	bool is_path = site->name && site->kind == PROFILE_OBJECT_FILE;
	return FINDING_TEXT(findings, ", of which %s is %s on %s%s",
			    figure_ns(wait_site_weight(site)).text, site->call ?: "spent",
			    is_path ? "" : "a ",
			    is_path ? site->name : object_kind_names[site->kind]);
}

/* Of a wait for the other end. Where that is in the recording too, the time is lost there. */
static uint64_t most_at_stake(const struct run_time *time, const struct wait_site *site)
{
	bool has_other_processes = time->view->profile->processes.count > 1;
	if (site->kind == PROFILE_OBJECT_PIPE)
		return has_other_processes ? 0 : time->all_asleep;
	bool is_local = site->kind == PROFILE_OBJECT_SOCKET && text_equal(site->name ?: "", "Unix");
	return is_local && has_other_processes ? time->all_asleep : time->elapsed;
}

static struct error *describe(struct findings *findings, const struct places *places,
			      const struct place *place, struct finding *finding)
{
	(void)places;
	const struct wait_site *site = finding_wait(findings, place, descriptors);
	const char *object = evidence(findings, site);
	if (!object)
		return error_no_memory();
	bool awaits_other_end =
		site && site->kind != PROFILE_OBJECT_FILE && site->blocked_ns > site->running_ns;
	if (awaits_other_end)
		finding->stake = MIN(finding->stake, most_at_stake(findings->time, site));
	finding->kind = FINDING_IO;
	finding->text = FINDING_TEXT(findings, "I/O calls from here take %s%s",
				     figure_ns(place->weight).text, object);
	finding->advice =
		awaits_other_end
			? "It waits for the other end: look for the time there, or ask less often."
			: "Read and write less, in larger pieces, and sync less often.";
	finding->options = site ? "--by function" : "--tree";
	return NULL;
}

struct error *find_io(struct findings *findings)
{
	return findings_add_kinds(findings, TIME_BIT(TIME_IO), describe);
}
