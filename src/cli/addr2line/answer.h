/* Answers addresses in the words of GNU addr2line. */
#pragma once

#include "cli/addr2line/raw_symbols.h"
#include "cli/symbolize/batch.h"
#include "symbols/names/demangle.h"
#include "symbols/names/name_cache.h"

struct answer_style {
	bool addresses, functions, inlines, demangle, pretty, base_names;
	bool for_terminal; // control characters in names are escaped
};

struct answerer {
	struct answer_style style;
	struct module *module;
	const struct elf_section *section; // if addresses are offsets into one
	struct name_cache *names;
	struct raw_symbols symbols;
};

/* An address in hexadecimal, or SYMBOL[+OFFSET]. Anything else is 0, as it is
 * for GNU's: programs send "," to learn where an answer ends. Changes `text`. */
uint64_t answerer_parse(struct answerer *answerer, char *text);

/* Thread-safe. */
void answerer_write(struct answerer *answerer, uint64_t addr, struct batch_output *out);
