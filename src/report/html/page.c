#include "report/html/page.h"

#include <time.h>

#include "base/io/buffer_stream.h"
#include "base/progress.h"
#include "report/comparison.h"
#include "report/html/loops.h"
#include "report/html/ranks.h"
#include "report/html/resident.h"
#include "report/html/source.h"
#include "report/html/timeline.h"
#include "report/quality_summary.h"
#include "report/summary/json.h"
#include "report/summary/words.h"
#include "report/wait_tables.h"

#define DATA_MARK "<!-- data -->"

static const char template[] =
#include "viewer_page.inc"
	;

void html_page_fini(struct html_page *page)
{
	vec_each(run, &page->runs)
		loaded_free(*run);
	vec_fini(&page->runs);
	vec_each(path, &page->source_paths)
		free(*path);
	vec_fini(&page->source_paths);
}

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
	json_begin_array(json, "facts");
	if (profile->runs.count > 1)
		write_fact(json, "Recordings", figure_count(profile->runs.count).text);
	time_t start = (time_t)(run->start_unix_ns / NS_PER_SECOND);
	struct tm parts;
	char date[40];
	if (start && gmtime_r(&start, &parts) && strftime(date, sizeof(date), "%F %R UTC", &parts))
		write_fact(json, "Started", date);
	if (run->signal)
		write_fact(json, "Killed by signal", figure_count(run->signal).text);
	else if (run->flags & PROFILE_RUN_EXITED)
		write_fact(json, "Exit status", figure_count(run->exit_status).text);
	write_fact(json, "Recorder", profile_text(profile, run->recorder));
	write_fact(json, "Sampler", profile_text(profile, run->sampler));
	json_end_array(json);
}

static struct error *write_runs(const struct html_page *page, const struct html_forest *forest,
				struct json *json)
{
	json_begin_array(json, "runs");
	for (uint32_t run = 0; run < forest->trees.count; run++) {
		const struct view *view = loaded_view(page->runs.items[run]);
		SCOPED(quality_fini) struct quality quality = {0};
		TRY(quality_init(&quality, view));
		json_begin_object(json, NULL);
		json_string(json, "title", view->title);
		json_bool(json, "is_base", run < page->base_runs);
		json_unsigned(json, "leaves", forest->trees.items[run].leaves);
		write_facts(view->profile, json);
		quality_summary_write_json(view, &quality, json, "quality");
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}

static void write_estimate(struct json *json, const char *key, const struct estimate *estimate)
{
	json_begin_object(json, key);
	json_number(json, "low", estimate->low);
	json_number(json, "high", estimate->high);
	json_bool(json, "significant", estimate->significant);
	json_end_object(json);
}

/* What `sonde diff` says of the whole and of each function. */
static struct error *write_comparison(const struct html_page *page, struct html_forest *forest,
				      struct json *json)
{
	SCOPED(comparison_fini) struct comparison comparison = {.diff = {.by = GROUP_BY_FUNCTION}};
	for (uint32_t run = 0; run < page->runs.count; run++) {
		const struct view *view = loaded_view(page->runs.items[run]);
		TRY(comparison_add_run(&comparison,
				       run < page->base_runs ? DIFF_BEFORE : DIFF_AFTER, view,
				       view->title));
	}
	TRY(comparison_finish(&comparison));
	json_begin_object(json, "comparison");
	write_estimate(json, "whole", &comparison.diff.whole.amount);
	json_string(json, "differs_in", comparison_size_change(&comparison).noun);
	json_begin_object(json, "functions");
	vec_each(row, &comparison.diff.rows) {
		uint32_t name = interner_add(&forest->names, row->name, strlen(row->name));
		if (name == NO_INDEX)
			return error_no_memory();
		char number[16];
		snprintf(number, sizeof(number), "%u", name);
		write_estimate(json, number, &row->amount);
	}
	json_end_object(json);
	json_end_object(json);
	return NULL;
}

static struct error *write_summary(const struct view *view, struct json *json)
{
	SCOPED(summary_fini) struct summary summary = {0};
	if (!view_is_timed(view) || !view->profile->totals.count)
		return NULL;
	TRY(summary_init(&summary, view));
	json_begin_object(json, "summary");
	TRY(summary_write_json(&summary, "", json));
	json_begin_object(json, "part_titles");
	for (enum time_part part = 0; part < PART_COUNT; part++)
		json_string(json, part_words[part].key, part_words[part].title);
	json_end_object(json);
	json_end_object(json);
	return NULL;
}

static struct error *write_waits(const struct view *view, struct json *json)
{
	enum { MOST_ROWS = 200 };
	SCOPED(wait_sites_fini) struct wait_sites sites = {0};
	TRY(wait_sites_find(view, &sites));
	wait_tables_write_json(view, "wait_sites", &sites.brief, MOST_ROWS, json);
	wait_tables_write_json(view, "io", &sites.files, MOST_ROWS, json);
	return NULL;
}

static struct error *write_parts(struct html_page *page, struct html_output *output)
{
	SCOPED(html_forest_fini) struct html_forest forest = {.is_comparison = page->base_runs};
	for (uint32_t run = 0; run < page->runs.count; run++)
		TRY(html_forest_add(&forest, loaded_view(page->runs.items[run])));
	progress_post("writing the page", 0, 0);
	const struct view *view = loaded_view(*vec_last(&page->runs));
	struct json *json = &output->details;
	json_string(json, "version", SONDE_VERSION);
	json_string(json, "unit", view_unit(view));
	json_string(json, "event", view_event_name(view));
	TRY(write_runs(page, &forest, json));
	TRY(forest.is_comparison ? write_comparison(page, &forest, json)
				 : html_ranks_write(view, &forest, output));
	if (!forest.is_comparison)
		TRY(write_summary(view, json) ?: html_loops_write(view, json) ?: write_waits(view, json) ?: html_resident_write(view, json));
	if (page->has_source)
		TRY(html_source_write(page, &forest, json));
	TRY(html_forest_write(&forest, output));
	return html_timeline_write(page, &forest, output);
}

struct error *html_page_write(struct html_page *page, FILE *stream)
{
	const char *mark = strstr(template, DATA_MARK);
	fwrite(template, 1, mark - template, stream);

	SCOPED(buffer_fini) struct buffer details = {0};
	struct html_output output = {stream, {.stream = buffer_open_stream(&details)}};
	if (!output.details.stream)
		return error_no_memory();
	json_begin_object(&output.details, NULL);
	struct error *err = write_parts(page, &output);
	json_end_object(&output.details);
	fclose(output.details.stream);
	TRY(err);
	if (details.failed)
		return error_no_memory();
	// It comes last, so that its absence tells of a page that was cut short.
	TRY(html_write_block(stream, "details", buffer_bytes(&details)));
	fputs(mark + strlen(DATA_MARK), stream);
	return NULL;
}
