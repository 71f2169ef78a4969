/* The source files that a profile names, and whether they are still the ones that were compiled.
 *
 * A profile may come from a stranger, and what is read here may end up in a page that is mailed. So
 * only what has the name of a source file is read, also once links are followed. */
#pragma once

#include "base/io/buffer.h"
#include "profile/profile.h"
#include "symbols/settings/settings.h"

enum source_state {
	SOURCE_UNCHECKED, // nothing says that it has changed
	SOURCE_SAME,	  // by its checksum
	SOURCE_NEWER,	  // than the module that was built from it
	SOURCE_CHANGED,	  // by its checksum
};

struct source {
	VEC(const char *) lines; // without their ends; line 1 is the first. They can hold any byte.
	enum source_state state;
	char *path; // what was really read, after the sysroot and links
	struct buffer text;
};

/* By its name alone. */
bool path_is_source(const char *path);

/* Reads the file at `path`, which holds code of this function. The error says why there is no
 * source, in words that can be shown in its place. `out` must be zeroed. */
struct error *source_read(const struct profile *profile, uint32_t function, const char *path,
			  const struct symbol_settings *settings, struct source *out);
void source_fini(struct source *source);

/* What to say after the file's name if its lines may not match the profile's, or NULL. */
const char *source_warning(const struct source *source);
