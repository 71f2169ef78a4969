/* The options that every view and export shares, and the one call that acts on them. */
#pragma once

#include "cli/framework/command.h"
#include "cli/options/symbol_options.h"
#include "load/load.h"

struct view_settings {
	struct filter filter;
	struct symbol_options symbols;
	// Set by the command: see struct load_request.
	bool sums_threads, wants_loops, trusts_summary, is_named;
};

extern const struct option_spec filter_options[];

/* The option groups for a command whose settings have a struct view_settings `member`. */
// clang-format off
#define VIEW_OPTION_GROUPS(settings, member) \
	{"Filters", filter_options, offsetof(settings, member.filter)}, \
	{"Symbols", symbol_option_specs, offsetof(settings, member.symbols)}
// clang-format on

/* Loads and filters the profiles that these operands name. */
struct error *view_load(const struct view_settings *settings, char *const *operands, size_t count,
			bool timeline, struct loaded **out);
