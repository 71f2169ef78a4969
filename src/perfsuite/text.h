/* psprocess's text reports, 80 columns wide. They depend on the report alone. */
#pragma once

#include <stdio.h>

#include "perfsuite/metrics.h"

/* Zeroed, these are the defaults. */
struct ps_text_options {
	bool is_brief;			  // leave out the machine
	double least_percent;		  // of a profile's rows
	const struct ps_metrics *metrics; // beside the stock ones; may be NULL
};

/* The report is not a raw one. The stream's owner checks it for errors. */
MUST_USE struct error *ps_write_text(const struct ps_report *report,
				     const struct ps_text_options *options, FILE *stream);

void ps_write_machine_text(const struct machine *machine, FILE *stream);

/* What these are made of. */
void ps_text_title(FILE *stream, const char *title);
void ps_text_rule(FILE *stream, char sign);
void ps_text_field(FILE *stream, const char *label, const char *text); // nothing for NULL
PRINTF_LIKE(3, 4) void ps_text_number(FILE *stream, const char *label, const char *format, ...);

void ps_write_counts_text(const struct ps_report *report, const struct ps_metrics *own,
			  FILE *stream);
MUST_USE struct error *ps_write_profile_text(const struct ps_report *report, double least_percent,
					     FILE *stream);
