#include "report/report.h"

#include "analysis/filter/selection.h"
#include "base/progress.h"
#include "report/quality_summary.h"
#include "report/shapes/report_context.h"
#include "report/summary/text.h"

static struct error *write_shape(struct report_context *report)
{
	if (report->options->shape == REPORT_FLAT)
		return report_write_flat(report);
	if (report->options->shape == REPORT_LOOPS)
		return report_write_loops(report);
	if (report->options->shape == REPORT_PHASES)
		return report_write_phases(report);
	return report->options->shape == REPORT_GRAPH ? report_write_graph(report)
						      : report_write_tree(report);
}

static struct error *write_text(struct report_context *report)
{
	const struct view *view = report->view;
	struct text_style style = report->options->style;
	quality_summary_write_head(view, &report->quality, report->stream, style);
	if (report->flat.rows.count || report->options->lists_unsampled)
		TRY(write_shape(report));
	else if (view->is_filtered)
		fprintf(report->stream, "No samples pass the filters%s.\n",
			view->hides_runtimes ? "; " HIDDEN_RUNTIMES_ADVICE : "");
	else
		fputs("There are no samples.\n", report->stream);
	fputc('\n', report->stream);
	quality_summary_write_quality(view, &report->quality,
				      report->options->lists_trifles ? NOTES_IN_FULL
								     : NOTES_THAT_MATTER,
				      report->stream, style);
	return NULL;
}

struct error *report_write(const struct view *view, const struct report_options *options,
			   FILE *stream, FILE *aside)
{
	SCOPED(report_context_fini)
	struct report_context report = {.view = view, .options = options, .stream = stream};
	if (options->shape == REPORT_PHASES && !options->samples.stream)
		return error_new(ERROR_UNSUPPORTED, "%s has no timeline, which --by time needs",
				 view->title);
	TRY(report_context_analyse(&report));
	progress_post_writing();
	if (options->format == REPORT_TEXT)
		return write_text(&report);

	records_init(&report.records, options->format, stream);
	if (options->format == REPORT_JSON) {
		struct json *json = &report.records.json;
		json_string(json, "event", view->event.name ? view_event_name(view) : NULL);
		json_string(json, "unit", view_unit(view));
		json_string(json, "by",
			    options->shape == REPORT_LOOPS    ? "loop"
			    : options->shape == REPORT_PHASES ? "time"
							      : group_by_names[options->by]);
		json_break_line(json);
		quality_summary_write_json(view, &report.quality, json, "quality");
	}
	TRY(write_shape(&report));
	TRY(records_end(&report.records));
	if (options->format == REPORT_CSV && fflush(stream) == 0)
		quality_summary_write_quality(view, &report.quality, NOTES_IN_BRIEF, aside,
					      (struct text_style){.width = options->style.width});
	return NULL;
}

struct error *report_write_closing(struct profile *profile, const char *operand, FILE *stream,
				   struct text_style style)
{
	struct view view = {.profile = profile};
	SCOPED(selection_fini) struct selection selection = {0};
	TRY(selection_init(&selection, &(struct filter){.folds_unnamed = true}, &view));
	struct report_options options = {.limit = 5, .style = style};
	SCOPED(report_context_fini)
	struct report_context report = {
		.view = &view, .options = &options, .stream = stream, .is_summary = true};
	TRY(report_context_analyse(&report));
	while (report.flat.rows.count > 1 &&
	       report_share(&report, vec_last(&report.flat.rows)->self.weight) < 0.005)
		report.flat.rows.count--;
	TRY(report_write_flat(&report));
	quality_summary_write_idle(&view, stream, style);
	quality_summary_write_quality(&view, &report.quality, NOTES_IN_BRIEF, stream, style);
	return operand ? summary_write_first_finding(&view, operand, stream, style) : NULL;
}
