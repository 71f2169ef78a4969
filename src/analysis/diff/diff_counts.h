/* Compares results of `sonde stat`. Each figure is a row, and the whole is the elapsed time. */
#pragma once

#include "analysis/counters/counter_totals.h"
#include "analysis/diff/diff.h"

/* Each repeat counts as a run. */
struct error *diff_add_counts(struct diff *diff, enum diff_side side,
			      const struct counter_totals *totals);

/* In place of diff_finish. */
void diff_finish_counts(struct diff *diff);

/* As diff_is_regression, for the figures that are a cost by themselves. */
bool diff_count_is_regression(const struct diff_row *row, double tolerance);
