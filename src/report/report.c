#include "report/report.h"

#include "analysis/filter/selection.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "report/quality_summary.h"
#include "report/shapes/report_context.h"

static void sheet_fini(struct sheet *sheet)
{
	quality_fini(&sheet->quality);
	flat_fini(&sheet->flat);
	arcs_fini(&sheet->arcs);
	records_fini(&sheet->records);
}

struct analyses {
	struct sheet *sheet;
	struct error *errors[2];
};

static void analyse(void *context, size_t item, unsigned worker)
{
	(void)worker;
	struct analyses *analyses = context;
	struct sheet *sheet = analyses->sheet;
	enum group_by by = sheet->options->by;
	if (item)
		analyses->errors[1] = quality_init(&sheet->quality, sheet->view);
	else if (sheet->options->shape == REPORT_GRAPH)
		analyses->errors[0] = arcs_init(&sheet->arcs, &sheet->flat, sheet->view, by);
	else
		analyses->errors[0] = flat_init(&sheet->flat, sheet->view, by);
}

static struct error *sheet_analyse(struct sheet *sheet)
{
	struct analyses analyses = {sheet};
	parallel_for(COUNT_OF(analyses.errors), analyse, &analyses);
	if (!analyses.errors[0])
		return analyses.errors[1];
	error_free(analyses.errors[1]);
	return analyses.errors[0];
}

static struct error *write_shape(struct sheet *sheet)
{
	if (sheet->options->shape == REPORT_FLAT)
		return sheet_write_flat(sheet);
	return sheet->options->shape == REPORT_GRAPH ? sheet_write_graph(sheet)
						     : sheet_write_tree(sheet);
}

static struct error *write_text(struct sheet *sheet)
{
	const struct view *view = sheet->view;
	struct text_style style = sheet->options->style;
	account_write_head(view, &sheet->quality, sheet->stream, style);
	if (sheet->flat.rows.count || sheet->options->lists_unsampled)
		TRY(write_shape(sheet));
	else
		fputs(view->is_filtered ? "No samples pass the filters.\n"
					: "There are no samples.\n",
		      sheet->stream);
	fputc('\n', sheet->stream);
	account_write_quality(view, &sheet->quality, NOTES_IN_FULL, sheet->stream, style);
	return NULL;
}

struct error *report_write(const struct view *view, const struct report_options *options,
			   FILE *stream, FILE *aside)
{
	SCOPED(sheet_fini) struct sheet sheet = {view, options, stream};
	TRY(sheet_analyse(&sheet));
	progress_post_writing();
	if (options->format == REPORT_TEXT)
		return write_text(&sheet);

	records_init(&sheet.records, options->format, stream);
	if (options->format == REPORT_JSON) {
		struct json *json = &sheet.records.json;
		json_string(json, "event", view->event.name ? view_event_name(view) : NULL);
		json_string(json, "unit", view_unit(view));
		json_string(json, "by", group_by_names[options->by]);
		json_break_line(json);
		account_write_json(view, &sheet.quality, json, "quality");
	}
	TRY(write_shape(&sheet));
	TRY(records_end(&sheet.records));
	if (options->format == REPORT_CSV && fflush(stream) == 0)
		account_write_quality(view, &sheet.quality, NOTES_IN_BRIEF, aside,
				      (struct text_style){options->style.width});
	return NULL;
}

struct error *report_write_summary(struct profile *profile, FILE *stream, struct text_style style)
{
	struct view view = {profile};
	SCOPED(selection_fini) struct selection selection = {0};
	TRY(selection_init(&selection, &(struct filter){0}, &view));
	struct report_options options = {.limit = 5, .style = style};
	SCOPED(sheet_fini) struct sheet sheet = {&view, &options, stream, .is_summary = true};
	TRY(sheet_analyse(&sheet));
	while (sheet.flat.rows.count > 1 &&
	       sheet_share(&sheet, vec_last(&sheet.flat.rows)->self.weight) < 0.005)
		sheet.flat.rows.count--;
	TRY(sheet_write_flat(&sheet));
	account_write_quality(&view, &sheet.quality, NOTES_IN_BRIEF, stream, style);
	return NULL;
}
