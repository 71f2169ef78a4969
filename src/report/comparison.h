/* `sonde diff`: a comparison for people or for programs. */
#pragma once

#include "analysis/diff/scaling.h"
#include "report/records.h"
#include "report/text/style.h"

/* What is kept of a run, to say how far it can be trusted. */
struct compared_run {
	const char *title;
	enum diff_side side;
	uint64_t samples, lost_samples;
	double amount, complete_stacks, named, elapsed_seconds;
	uint32_t threads, ranks;
	uint32_t working_threads, working_ranks;
	bool has_sample_count;
	bool finished;
	bool is_stretch; // the program ran before or after it
	char *flaws;	 // why it is not one whole run, or NULL
};

/* Zero it, and set the diff's own first fields, or `is_of_scaling`. */
struct comparison {
	struct diff diff;
	bool is_of_scaling; // then sides mean nothing, and `scaling` takes the place of `diff`
	struct scaling scaling;
	VEC(struct compared_run) runs;
	char *event; // of the first run
	enum profile_unit unit;
	bool has_wall_time;
	bool is_of_counts; // the runs are results of `sonde stat`
};

/* Fails if the run measured something else than the earlier ones did. Borrows `title`. */
struct error *comparison_add_run(struct comparison *comparison, enum diff_side side,
				 const struct view *view, const char *title);
struct error *comparison_finish(struct comparison *comparison);
bool comparison_is_regression(const struct comparison *comparison, const struct diff_row *row,
			      double tolerance);
void comparison_fini(struct comparison *comparison);

/* The noun is NULL unless every run of one side has more of them than any of the other. */
struct size_change {
	const char *noun;
	uint32_t before, after;
};

struct size_change comparison_size_change(const struct comparison *comparison);

struct comparison_options {
	enum report_format format;
	double threshold; // the least share, on either side, of a row that is not significant
	uint64_t limit;	  // on rows that are not significant; 0 for none
	struct text_style style;
};

/* It must be finished. CSV has no place for the runs, and writes them to `aside`. */
struct error *comparison_write(const struct comparison *comparison,
			       const struct comparison_options *options, FILE *stream, FILE *aside);
