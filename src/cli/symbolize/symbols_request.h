/* What the words after `sonde symbols ACTION` ask for. */
#pragma once

#include "cli/options/symbol_options.h"

struct symbols_arguments {
	const char *profile;
	uint64_t pid; // for the maps, or ANY_PID
	struct symbol_options symbols;
};

struct symbols_request {
	text_list profiles; // files or folders
	VEC(struct setting) settings;
	enum mapper mapper;
	struct arena text;
};

void symbols_request_fini(struct symbols_request *request);

/* An operand's content tells what it is: a profile, a debug file, a folder of
 * either, a mapping file, or OLD=NEW. One that is none of these, not being there,
 * has the kind SETTING_NONE. `request` must be zeroed. */
MUST_USE struct error *symbols_request_read(const struct symbols_arguments *arguments,
					    char *const *operands, struct symbols_request *request);

/* Fails, with both build ids, for a debug file that belongs to none of the profiles' modules. */
MUST_USE struct error *symbols_request_check_builds(const struct symbols_request *request);

/* `sonde symbols apply`. */
MUST_USE struct error *symbols_request_apply(struct symbols_request *request);
