/* Sums samples by the object of their call, into the profile's table of waits.
 *
 * A sample's stack and weight can change on its way to the file, so it only carries a tag, and is
 * summed at the end of that way. The table is bounded: of a server's many files and locks, the
 * first get names, and after those only the ones that take time. */
#pragma once

#include "recorder/profile_rows.h"
#include "recorder/raw_wait.h"

/* Set the first two fields, and zero the rest. */
struct wait_rows {
	struct profile_rows *rows;
	struct module_registry *modules;

	/* What tags stand for: rows without their activity. Those of blocked samples last until the
	 * next flush. The others have no figures, and are shared. */
	VEC(struct profile_wait) passing, lasting;
	struct hash_index lasting_index, row_index;
	struct id_map named;	  // the hashes of the objects that have their own rows
	struct id_map candidates; // and of others, with their microseconds so far
};

void wait_rows_fini(struct wait_rows *waits);

/* Sets sample->wait. */
MUST_USE struct error *wait_rows_tag(struct wait_rows *waits, struct process_rows *process,
				     const struct address_space *space, const struct raw_wait *raw,
				     struct profile_sample *sample);

/* For a sample with a tag, or each part of one. */
MUST_USE struct error *wait_rows_add(struct wait_rows *waits, const struct profile_sample *sample);

/* When no blocked sample is on its way. */
void wait_rows_settle(struct wait_rows *waits);

/* Gives locks the names of their variables, once the last sample is in. */
MUST_USE struct error *wait_rows_name_locks(struct wait_rows *waits);
