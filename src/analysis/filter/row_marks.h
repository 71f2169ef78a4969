/* Finds the rows of a profile that the entries of a filter name, by number or by pattern. */
#pragma once

#include "analysis/filter/filter.h"
#include "profile/profile.h"

enum marked_rows {
	MARK_FUNCTIONS,
	MARK_MODULES,
	MARK_THREADS,
	MARK_THREADS_BY_PID,
	MARK_THREADS_BY_RANK,
};

/* Gives a flag for each row, for the caller to free. An entry that matches nothing is a notice,
 * unless `must_match` is set and no other matches either. */
MUST_USE struct error *row_marks_make(const struct profile *profile, enum marked_rows which,
				      const filter_list *entries, bool must_match, bool **out);
