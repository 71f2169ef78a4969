/* Owns all that a `struct symbol_settings` points to, and builds it up from what
 * a user typed and saved. What is added first counts first. */
#pragma once

#include "symbols/maps/map_set.h"
#include "symbols/settings/path_rules.h"
#include "symbols/settings/settings.h"
#include "symbols/settings/settings_file.h"

/* Zeroed, it holds the defaults. It must not move once something is added. */
struct symbol_sources {
	struct symbol_settings settings;

	// Private.
	VEC(const char *) debug_dirs;
	struct map_set maps;
	struct path_rules path_rules;
	struct arena text;
};

void symbol_sources_fini(struct symbol_sources *sources);

/* Adds what was given for this command, which comes before anything saved.
 * Fails if the value cannot serve: a map is read at once, and other paths must exist. */
MUST_USE struct error *symbol_sources_add(struct symbol_sources *sources, enum setting_kind kind,
					  const char *value);

/* Adds what is or will be saved. A map must then be a regular file: a pipe would
 * stall every later command. */
MUST_USE struct error *symbol_sources_add_lasting(struct symbol_sources *sources,
						  enum setting_kind kind, const char *value);

/* Adds the saved settings of a profile or, for NULL, of the user. One that no
 * longer serves is no error, but a notice in the log. */
void symbol_sources_add_saved(struct symbol_sources *sources, const char *profile_path);
