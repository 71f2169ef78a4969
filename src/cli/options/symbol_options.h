/* The options that say where symbols are, for every command that needs any. */
#pragma once

#include "cli/framework/options.h"
#include "symbols/settings/sources.h"

struct symbol_options {
	text_list maps, debug_files, debug_dirs, source_paths;
	const char *sysroot;
	enum mapper mapper;
};

/* For an option group whose struct is a `struct symbol_options`. */
extern const struct option_spec symbol_option_specs[];

/* Fills zeroed `sources`: the options come first, then the saved settings of the
 * profiles (files or folders; there may be none), then those of the user. */
MUST_USE struct error *symbol_options_load(const struct symbol_options *options,
					   const char *const *profile_paths, size_t profile_count,
					   struct symbol_sources *sources);

/* Calls `visit` with each option that was given and is a setting, until one fails. */
typedef struct error *setting_visitor(void *context, enum setting_kind kind, const char *value);
MUST_USE struct error *symbol_options_visit(const struct symbol_options *options,
					    setting_visitor *visit, void *context);
