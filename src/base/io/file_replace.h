/* Replaces a file all at once: readers see the old one or the new one, and a
 * failure loses nothing. The new file keeps the old one's mode and, where we may
 * set it, its owner; a link to it stays a link. Root follows only the links that safe_open does.
 *
 * For programs only, and one at a time: it catches Ctrl-C and the like, to leave nothing behind. */
#pragma once

#include "base/error.h"

/* Zeroed, none is under way. */
struct file_replacement {
	int fd; // write the new contents here
	char *path, *temporary;
};

MUST_USE struct error *file_replacement_begin(struct file_replacement *replacement,
					      const char *path);
MUST_USE struct error *file_replacement_commit(struct file_replacement *replacement);

/* Discards what was not committed. */
void file_replacement_fini(struct file_replacement *replacement);

/* Makes the folders that lead to `path`, as mkdir -p does, for this user alone. */
MUST_USE struct error *file_make_parents(const char *path);
