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

static struct error *write_summary(const struct view *view, struct json *json)
{
	SCOPED(summary_fini) struct summary summary = {0};
	if (!view_is_timed(view) || !view->profile->totals.count)
		return NULL;
	struct view unfolded = *view; // as `sonde summary` sees it
	unfolded.folds_unnamed = false;
	TRY(summary_init(&summary, &unfolded));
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
	TRY(html_runs_write(page, &forest, json));
	TRY(forest.is_comparison ? html_changes_write(page, &forest, json)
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
