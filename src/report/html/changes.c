#include "report/html/changes.h"

#include "report/comparison.h"

static void write_estimate(struct json *json, const char *key, const struct estimate *estimate)
{
	json_begin_object(json, key);
	json_number(json, "low", estimate->low);
	json_number(json, "high", estimate->high);
	json_bool(json, "significant", estimate->significant);
	json_end_object(json);
}

/* In a comparison, a function has the number of its name. */
static struct error *write_rows(const struct diff *diff, struct interner *names, struct json *json)
{
	json_begin_object(json, diff->compares_totals ? "total" : "self");
	vec_each(row, &diff->rows) {
		uint32_t name = interner_add(names, row->name, strlen(row->name));
		if (name == NO_INDEX)
			return error_no_memory();
		write_estimate(json, figure_format("%u", name).text, &row->amount);
	}
	json_end_object(json);
	return NULL;
}

struct error *html_changes_write(const struct html_page *page, struct html_forest *forest,
				 struct json *json)
{
	SCOPED(comparison_fini) struct comparison comparison = {.diff = {.by = GROUP_BY_FUNCTION}};
	SCOPED(diff_fini) struct diff totals = {.by = GROUP_BY_FUNCTION, .compares_totals = true};
	for (uint32_t run = 0; run < page->runs.count; run++) {
		const struct view *view = loaded_view(page->runs.items[run]);
		enum diff_side side = run < page->base_runs ? DIFF_BEFORE : DIFF_AFTER;
		TRY(comparison_add_run(&comparison, side, view, view->title));
		TRY(diff_add_run(&totals, side, view));
	}
	TRY(comparison_finish(&comparison));
	diff_finish(&totals);
	json_begin_object(json, "comparison");
	json_bool(json, "has_verdict", !comparison.diff.lacks_verdict);
	write_estimate(json, "whole", &comparison.diff.whole.amount);
	json_string(json, "differs_in", comparison_size_change(&comparison).noun);
	TRY(write_rows(&comparison.diff, &forest->names, json));
	TRY(write_rows(&totals, &forest->names, json));
	json_end_object(json);
	return NULL;
}
