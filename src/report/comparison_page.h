/* What the two reports of `sonde diff` share. */
#pragma once

#include "report/comparison.h"

/* In the unit of `unit`, of which nothing else is read. */
struct figure comparison_signed_amount(const struct view *unit, double amount); // "+12 ms"
struct figure comparison_margin(const struct view *unit, struct estimate estimate);

/* "TITLE: 2.10 s in 2,100 samples ...", and why it is not a whole run. */
void comparison_write_run(const struct comparison *comparison, const struct compared_run *run,
			  const char *label, FILE *stream, struct text_style style);

/* Writes the JSON keys of a run, other than its side. */
void comparison_record_run(const struct compared_run *run, struct json *json);
void comparison_record_amount(struct records *records, struct estimate amount);

struct error *comparison_write_scaling(const struct comparison *comparison,
				       const struct comparison_options *options, FILE *stream,
				       FILE *aside);
