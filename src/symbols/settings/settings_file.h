/* Symbol settings that last: a plain file with one "KIND VALUE" a line, one for
 * the user and one beside any profile. People may edit it, so changes keep their
 * comments and their order. */
#pragma once

#include "base/bytes.h"
#include "base/containers/arena.h"
#include "base/containers/vec.h"
#include "base/error.h"

enum setting_kind {
	SETTING_MAP,
	SETTING_DEBUG_FILE,
	SETTING_DEBUG_DIR,
	SETTING_SYSROOT,
	SETTING_SOURCE_PATH,
	SETTING_NONE, // a blank line, a comment, or a line that is not understood
};

/* The word in the file, which is also the name of the option. */
const char *setting_kind_name(enum setting_kind kind);

struct setting {
	enum setting_kind kind;
	const char *value; // with absolute paths
	const char *line;  // as in the file
};

struct settings_file {
	const char *path; // NULL for a user without a home
	VEC(struct setting) settings;
	struct arena text;
	int lock_fd; // if is_locked
	bool is_locked;
};

/* Reads the settings of a profile or, for NULL, of the user. A missing file has
 * none, and a line that is not understood costs a notice in the log. */
MUST_USE struct error *settings_file_read(struct settings_file *file, const char *profile_path);

/* The same before a change: until settings_file_fini, others who want to change it wait. */
MUST_USE struct error *settings_file_read_locked(struct settings_file *file,
						 const char *profile_path);

/* The part of that which takes the text. `path` must be set. */
MUST_USE struct error *settings_file_parse(struct settings_file *file, struct bytes bytes);

void settings_file_fini(struct settings_file *file);

/* Relative paths in `value` start from the current folder. What is there already is not added
 * again. A sysroot replaces the last, and a source path one with the same OLD. *added is the
 * setting as it is kept. */
MUST_USE struct error *settings_file_add(struct settings_file *file, enum setting_kind kind,
					 const char *value, struct setting *added);

/* Removes what `value` names; that it names nothing is an error. A map goes by its file alone
 * too, and a source path by its OLD. */
MUST_USE struct error *settings_file_remove(struct settings_file *file, const char *value);

/* Replaces the file atomically; one with nothing left in it is deleted. */
MUST_USE struct error *settings_file_write(const struct settings_file *file);
