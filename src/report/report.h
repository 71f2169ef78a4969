/* `sonde report`: a view as a flat table, a call graph or a call tree, for people or for programs.
 */
#pragma once

#include "analysis/calls/groups.h"
#include "analysis/parallel/spread.h"
#include "analysis/timeline/sample_source.h"
#include "report/records.h"
#include "report/text/style.h"

enum report_shape {
	REPORT_FLAT,
	REPORT_GRAPH,
	REPORT_TOP_DOWN,
	REPORT_BOTTOM_UP,
	REPORT_LOOPS,
	REPORT_PHASES
};
enum report_order { REPORT_BY_SELF, REPORT_BY_TOTAL };

struct report_options {
	enum report_shape shape; // all but the flat one must group code
	enum group_by by;
	enum report_format format;
	enum report_order order; // of flat rows
	enum across across;	 // what a flat report compares
	double threshold;	 // rows whose total has a smaller share are left out
	uint64_t limit;		 // on the rows of a flat report and the entries of a graph; or 0
	bool lists_unsampled;	 // modules, threads, processes or ranks
	bool lists_trifles;	 // among the notes
	bool lists_all_frames;	 // start-up code too, and in a tree each call on its own row
	struct text_style style;
	struct sample_source samples; // for phases
};

/* CSV has no place for the account of quality, and writes it to `aside`. */
struct error *report_write(const struct view *view, const struct report_options *options,
			   FILE *stream, FILE *aside);

/* The few lines that end a recording: its hottest functions, its quality and, if `operand` names it
 * for a shell, its first finding. Call it after the last flush, since it turns the profile into a
 * view. */
struct error *report_write_closing(struct profile *profile, const char *operand, FILE *stream,
				   struct text_style style);
