/* Counts and metrics, of `sonde stat` and of regions, for people or for programs. */
#pragma once

#include "analysis/counters/counter_totals.h"
#include "report/records.h"
#include "report/text/style.h"

struct counts_options {
	enum counts_by by;
	enum report_format format;
	const struct filter *filter;
	const struct metric_table *metrics;
	struct text_style style;
	bool needs_parts; // it is an error if nothing was counted by `by`
};

/* CSV has no place for notes, and writes them to `aside`. */
struct error *counts_write(const struct profile *profile, const struct counts_options *options,
			   FILE *stream, FILE *aside);
