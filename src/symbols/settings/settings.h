/* Where to look for symbols, and how. Zeroed, these are the defaults. The struct
 * owns nothing and may be copied; sources.h makes one from what a user
 * typed or saved. */
#pragma once

#include "binary/debug_file.h"

/* What reads a module's debug information. */
enum mapper {
	MAPPER_BUILTIN,
	MAPPER_ADDR2LINE, // binutils' program, as a second opinion
};

struct symbol_settings {
	struct debug_search search;
	const struct map_set *maps;	     // may be NULL
	const struct path_rules *path_rules; // for source files; may be NULL
	/* How many of the first maps and debug_dirs were given for this one command. Unlike with
	 * saved ones, it is worth a notice when such a file has no use. */
	uint32_t given_maps, given_debug_dirs;
	uint32_t own_maps; // those, and the ones saved with a profile
	enum mapper mapper;
	bool no_cache;	  // neither read nor write the index cache
	bool skips_loops; // of newly named frames, since no one will ask for them
};
