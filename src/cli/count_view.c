#include "cli/count_view.h"

#include "base/progress.h"
#include "events/count_rows.h"
#include "report/counts.h"

static struct error *choose_level(const struct report_options *report, enum counts_by *out)
{
	static const enum counts_by levels[] = {
		[GROUP_BY_THREAD] = COUNTS_BY_THREAD,
		[GROUP_BY_PROCESS] = COUNTS_BY_PROCESS,
		[GROUP_BY_RANK] = COUNTS_BY_RANK,
	};
	if (report->shape != REPORT_FLAT || report->by == GROUP_BY_COMMAND ||
	    (group_by_is_code(report->by) && report->by != GROUP_BY_FUNCTION))
		return error_new(ERROR_UNSUPPORTED,
				 "this holds counts, which go by thread, process or rank; "
				 "for functions and lines, use 'sonde record'");
	*out = levels[report->by];
	return NULL;
}

struct error *count_view_write(const struct profile *profile, const struct report_options *report,
			       const struct filter *filter, const text_list *metric_files)
{
	SCOPED(metric_table_fini) struct metric_table metrics = {0};
	struct counts_options options = {.format = report->format, filter, &metrics, report->style};
	TRY(choose_level(report, &options.by));
	TRY(metric_table_add_built_in(&metrics));
	TRY(metric_table_read_own(&metrics));
	TRY(count_rows_read_metrics(profile, &metrics));
	vec_each(path, metric_files)
		TRY(metric_table_read(&metrics, *path, EVENT_DOMAIN_PERMITTED, NULL));
	options.needs_parts = true;
	progress_post_writing();
	return counts_write(profile, &options, stdout, stderr);
}
