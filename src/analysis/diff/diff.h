/* Compares runs before and after a change, so that noise is not taken for a difference.
 *
 * Rows meet by name, since the two sides are different builds. Runs are added one at a time, and
 * none is kept. */
#pragma once

#include "analysis/calls/flat.h"
#include "analysis/diff/estimate.h"
#include "base/containers/interner.h"

enum diff_side { DIFF_BEFORE, DIFF_AFTER };

/* The strings are the diff's own. Module, file and line are of the last run that had the row. */
struct diff_row {
	const char *name, *module, *file;
	uint32_t line;
	const char *unit;	// of a counter; else NULL
	uint32_t part;		// of a loss; see scaling.h
	struct estimate amount; // in the unit of the views
	struct estimate share;	// of each run's whole

	// Private.
	struct series amounts[2], shares[2];
	uint64_t samples;
};

/* Zero it, and set the first two fields. */
struct diff {
	enum group_by by;
	bool compares_totals; // rather than self cost

	uint32_t runs[2];
	bool lacks_verdict; // since some run's number of samples is not known
	struct diff_row whole;
	VEC(struct diff_row) rows; // once finished: the significant first, then the largest change

	// Private.
	struct interner keys, texts;
};

/* All views must have the same unit. */
struct error *diff_add_run(struct diff *diff, enum diff_side side, const struct view *view);

/* Gives the interner's copy of a text, which may be NULL. False without memory. */
MUST_USE bool diff_keep_text(struct interner *texts, const char *text, const char **out);

/* The row of that key, which it adds if need be; NULL without memory. */
struct diff_row *diff_row_of(struct diff *diff, const void *key, size_t size, const char *name);

/* Adds what one run measured of a row, and of the whole. */
void diff_row_add(struct diff_row *row, enum diff_side side, double amount, double variance,
		  double whole);

/* Works out the estimates. Each side needs a run. */
void diff_finish(struct diff *diff);

void diff_fini(struct diff *diff);

/* Whether a row, or the whole, has significantly grown by more than this part of what it was. */
bool diff_is_regression(const struct diff *diff, const struct diff_row *row, double tolerance);
