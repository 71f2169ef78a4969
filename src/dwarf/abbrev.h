/* Abbreviations: the layouts of a unit's entries.
 *
 * Most entries describe types and variables, and all that we want of one is
 * where it ends. So each layout is reduced to the few steps that cross it:
 * neighbouring attributes of fixed size become a single addition. */
#pragma once

#include "dwarf/form.h"
#include "dwarf/store.h"

/* Skip `gap` bytes, then read one value. */
struct abbrev_step {
	uint16_t gap;
	uint16_t form : 15, is_sibling : 1;
};

struct abbrev {
	uint32_t code;
	uint32_t attributes; // offset, in the table's bytes, of the pairs of name and form
	uint32_t first_step;
	uint16_t tag;
	uint16_t tail; // bytes after the last step
	uint8_t step_count;
	bool has_children;
	bool has_code; // a function or an inlined call, with addresses
};

struct abbrev_table {
	struct bytes bytes;
	const struct abbrev *abbrevs; // by code
	const struct abbrev_step *steps;
	uint32_t count;
};

/* False if the table is damaged, or if the store has a problem. */
MUST_USE bool abbrev_table_read(struct bytes section, uint64_t offset,
				struct dwarf_encoding encoding, struct dwarf_store *store,
				struct abbrev_table *out);

/* The slow path of abbrev_find. */
const struct abbrev *abbrev_search(const struct abbrev_table *table, uint64_t code);

/* NULL for an unknown code. Compilers number their abbreviations from 1. */
static inline const struct abbrev *abbrev_find(const struct abbrev_table *table, uint64_t code)
{
	if (LIKELY(code - 1 < table->count && table->abbrevs[code - 1].code == code))
		return &table->abbrevs[code - 1];
	return abbrev_search(table, code);
}
