#include "report/html/page.h"

#include "base/io/buffer_stream.h"
#include "base/progress.h"
#include "report/html/changes.h"
#include "report/html/loops.h"
#include "report/html/ranks.h"
#include "report/html/resident.h"
#include "report/html/runs.h"
#include "report/html/source.h"
#include "report/html/timeline.h"
#include "report/html/waits.h"
#include "report/summary/json.h"
#include "report/summary/words.h"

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

static void write_time_parts(const struct run_time *time, struct html_tallies *tallies,
			     struct json *json)
{
	const struct profile *profile = time->view->profile;
	uint32_t of_part[PART_COUNT] = {0};
	for (uint32_t i = 0; i < profile->totals.count; i++) {
		enum time_part part = run_time_part(time, profile->totals.items[i].activity.stack);
		html_tallies_count(tallies, i, html_tally(tallies, &of_part[part]));
	}
	json_begin_array(json, "part_tallies");
	for (enum time_part part = 0; part < PART_COUNT; part++) {
		json_begin_object(json, NULL);
		json_string(json, "key", part_words[part].key);
		json_string(json, "title", part_words[part].title);
		json_unsigned(json, "tally", of_part[part]);
		json_end_object(json);
	}
	json_end_array(json);
}

static struct error *write_summary(const struct view *view, struct html_tallies *tallies,
				   struct json *json)
{
	SCOPED(summary_fini) struct summary summary = {0};
	if (!view_is_timed(view) || !view->profile->totals.count)
		return NULL;
	struct view unfolded = *view; // as `sonde summary` sees it
	unfolded.folds_unnamed = false;
	TRY(summary_init(&summary, &unfolded));
	json_begin_object(json, "summary");
	TRY(summary_write_json(&summary, "", json));
	write_time_parts(&summary.time, tallies, json);
	json_end_object(json);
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
	SCOPED(html_tallies_fini) struct html_tallies tallies = {0};
	if (!forest.is_comparison)
		TRY(html_tallies_init(&tallies, view->profile));
	TRY(html_runs_write(page, &forest, &tallies, json));
	TRY(forest.is_comparison ? html_changes_write(page, &forest, json)
				 : html_ranks_write(view, &forest, output));
	if (!forest.is_comparison) {
		TRY(write_summary(view, &tallies, json) ?: html_loops_write(view, &tallies, json));
		TRY(html_waits_write(view, &tallies, output) ?: html_resident_write(view, json));
	}
	if (page->has_source)
		TRY(html_source_write(page, &forest, json));
	TRY(html_forest_write(&forest, output));
	TRY(html_tallies_write(&tallies, output));
	return html_timeline_write(page, &forest, &tallies, output);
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
