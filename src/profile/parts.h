/* Puts the files of a rotating recording together again.
 *
 * Each file, a part, stands alone: it has a run of its own, and rows for all that was alive. Where
 * parts meet in one profile, their runs become one, and so do the rows of each process, thread and
 * mapping that lived on. */
#pragma once

#include "profile/schema.h"

/* For a row on its way into the profile, whose references have been renumbered. If the profile has
 * it from another part, that row takes it in and *out is its number; otherwise NO_INDEX. */
MUST_USE struct error *parts_join_row(struct profile *profile, enum table_id id,
				      const union any_row *row, uint32_t *out);

/* Makes `whole` span `part` too. */
void parts_join_runs(struct profile_run *whole, const struct profile_run *part);
