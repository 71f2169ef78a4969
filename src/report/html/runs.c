#include "report/html/runs.h"

#include <signal.h>

#include "analysis/parallel/job_notes.h"
#include "base/text/figure.h"
#include "report/html/quality.h"

static void write_fact(struct json *json, const char *label, const char *value)
{
	if (!*value)
		return;
	json_begin_array(json, NULL);
	json_string(json, NULL, label);
	json_string(json, NULL, value);
	json_end_array(json);
}

/* Of the first recording, if the profile joins several. */
static void write_facts(const struct profile *profile, struct json *json)
{
	const struct profile_run *run = &profile->runs.items[0];
	json_string(json, "command", profile_text(profile, run->command));
	bool has_exited = !run->signal && run->flags & PROFILE_RUN_EXITED;
	json_number(json, "exit_status", has_exited ? (double)run->exit_status : NAN);
	json_begin_array(json, "facts");
	if (profile->runs.count > 1)
		write_fact(json, "Recordings", figure_count(profile->runs.count).text);
	write_fact(json, "Recorder", profile_text(profile, run->recorder));
	write_fact(json, "Sampler", profile_text(profile, run->sampler));
	json_end_array(json);
}

static void write_beginning(const struct profile *profile, struct json *json)
{
	uint64_t first = UINT64_MAX;
	vec_each(run, &profile->runs)
		first = MIN(first, run->start_unix_ns ?: UINT64_MAX);
	if (first != UINT64_MAX)
		json_unsigned(json, "began", first / NS_PER_SECOND);
}

static struct error *write_killed(const struct profile *profile, struct json *json)
{
	SCOPED(vec_fini) killed_runs runs = {0};
	TRY(job_find_killed(profile, &runs));
	json_begin_array(json, "killed");
	vec_each(run, &runs) {
		json_begin_object(json, NULL);
		json_unsigned(json, "signal", run->signal);
		json_string(json, "name", sigabbrev_np((int)run->signal));
		if (run->rank != NO_INDEX)
			json_unsigned(json, "rank", run->rank);
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}

static struct error *write_flaws(const struct profile *profile, struct json *json)
{
	AUTO(free) char *flaws = NULL;
	TRY(job_why_incomplete(profile, &flaws));
	json_string(json, "flaws", flaws);
	return NULL;
}

struct error *html_runs_write(const struct html_page *page, const struct html_forest *forest,
			      struct html_tallies *tallies, struct json *json)
{
	json_begin_array(json, "runs");
	for (uint32_t run = 0; run < forest->trees.count; run++) {
		const struct view *view = loaded_view(page->runs.items[run]);
		json_begin_object(json, NULL);
		json_string(json, "title", view->title);
		json_bool(json, "is_base", run < page->base_runs);
		json_unsigned(json, "leaves", forest->trees.items[run].leaves);
		write_facts(view->profile, json);
		write_beginning(view->profile, json);
		TRY(write_killed(view->profile, json) ?: write_flaws(view->profile, json));
		TRY(html_quality_write(view, forest->is_comparison ? NULL : tallies, json));
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}
