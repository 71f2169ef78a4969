/* The statistics of a counting report: PerfSuite's own, and those of a psmetrics file. */
#pragma once

#include "base/bytes.h"
#include "perfsuite/document.h"

struct ps_metric {
	const char *label;
	const char *formula; // see events/formula.h
};

/* Zeroed, it is empty. */
struct ps_metrics {
	VEC(struct ps_metric) list;
	struct arena text;
};

/* Ends with a NULL label. */
extern const struct ps_metric ps_stock_metrics[];

/* Errors begin with "PATH:LINE: ". */
MUST_USE struct error *ps_metrics_read(struct ps_metrics *metrics, struct bytes file,
				       const char *path);
void ps_metrics_fini(struct ps_metrics *metrics);

struct ps_metric_value {
	double value;	  // NaN if it has none
	bool is_relevant; // the report names all that it needs, counted or not
	char lacking[64]; // the first name without a value, if that is why
};

struct ps_metric_value ps_metric_evaluate(const struct ps_metric *metric,
					  const struct ps_report *report);
