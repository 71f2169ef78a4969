/* Counts for people: the totals as a list, and threads, processes, ranks or regions as a grid. */
#pragma once

#include "analysis/counters/counter_totals.h"
#include "report/text/style.h"

struct error *counts_write_text(const struct profile *profile, const struct counter_totals *totals,
				FILE *stream, struct text_style style);

void counts_write_notes(const struct profile *profile, FILE *stream, struct text_style style);

/* The first run that failed, or else the first. */
const struct profile_run *counts_telling_run(const struct profile *profile);
