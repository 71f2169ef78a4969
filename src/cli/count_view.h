/* `sonde report`, for a profile that holds counts. */
#pragma once

#include "analysis/filter/filter.h"
#include "cli/framework/options.h"
#include "report/report.h"

/* `metric_files` add to the formulas that were saved with the counts, and to the user's own. */
struct error *count_view_write(const struct profile *profile, const struct report_options *report,
			       const struct filter *filter, const text_list *metric_files);
