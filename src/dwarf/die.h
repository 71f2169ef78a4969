/* Debugging information entries: reading the attributes that we use, and
 * stepping over the rest. The unit must be open. */
#pragma once

#include "dwarf/unit.h"

enum die_field {
	DIE_UNUSED, // where every other attribute goes
	DIE_NAME,
	DIE_LINKAGE_NAME,
	DIE_ORIGIN, // DW_AT_abstract_origin or DW_AT_specification
	DIE_LOW_PC,
	DIE_HIGH_PC,
	DIE_RANGES,
	DIE_DECL_FILE,
	DIE_DECL_LINE,
	DIE_CALL_FILE,
	DIE_CALL_LINE,
	DIE_CALL_COLUMN,
	DIE_DISCRIMINATOR,
	DIE_LANGUAGE,
	DIE_STMT_LIST,
	DIE_COMP_DIR,
	DIE_STR_OFFSETS_BASE,
	DIE_ADDR_BASE,
	DIE_RNGLISTS_BASE,
	DIE_RANGES_BASE,
	DIE_SPLIT_NAME,
	DIE_SPLIT_ID,
	DIE_PRODUCER,
	DIE_FIELD_COUNT,
};

struct die {
	const struct abbrev *abbrev;
	uint16_t forms[DIE_FIELD_COUNT];   // 0 for an absent attribute,
	uint64_t numbers[DIE_FIELD_COUNT]; // whose number is not set
};

struct die_ref {
	struct dwarf_unit *unit; // NULL for no entry
	uint64_t offset;	 // in its file's .debug_info
};

static inline bool die_has(const struct die *die, enum die_field field)
{
	return die->forms[field] != 0;
}

/* 0 if the attribute is absent. */
static inline uint64_t die_number(const struct die *die, enum die_field field)
{
	return die_has(die, field) ? die->numbers[field] : 0;
}

static inline struct dwarf_value die_value(const struct die *die, enum die_field field)
{
	return (struct dwarf_value){die->forms[field], die_number(die, field)};
}

/* Reads the code that opens an entry. NULL for the null entry that ends a list
 * of children, and for an unknown code, which fails the cursor. */
static inline const struct abbrev *die_begin(const struct abbrev_table *abbrevs, struct cursor *c)
{
	uint64_t code = cursor_uleb(c);
	if (!code)
		return NULL;
	const struct abbrev *abbrev = abbrev_find(abbrevs, code);
	if (UNLIKELY(!abbrev))
		cursor_fail(c);
	return abbrev;
}

/* After die_begin: reads the attributes. Returns the cursor, moved past them. */
struct cursor die_read(const struct dwarf_unit *unit, const struct abbrev *abbrev, struct cursor c,
		       struct die *out);

/* After die_begin: steps over the attributes. Returns the offset of the next
 * sibling if the entry gives one, else 0. */
__attribute__((always_inline)) static inline uint64_t
die_skip(const struct dwarf_unit *unit, const struct abbrev *abbrev, struct cursor *c)
{
	uint64_t sibling = 0;
	const struct abbrev_step *step = unit->abbrevs->steps + abbrev->first_step;
	for (unsigned left = abbrev->step_count; left; left--, step++) {
		cursor_skip(c, step->gap);
		uint64_t form =
			UNLIKELY(step->form == DW_FORM_indirect) ? cursor_uleb(c) : step->form;
		uint64_t number = form_read(c, form, unit->header.encoding);
		if (step->is_sibling)
			sibling = unit->header.offset + number;
	}
	cursor_skip(c, abbrev->tail);
	return sibling;
}

/* Moves on to the sibling that die_skip gave. One that lies behind fails the cursor. */
static inline void die_skip_children(struct cursor *c, uint64_t sibling)
{
	cursor_skip(c, sibling - cursor_offset(c));
}

/* False if there is no valid entry there. */
bool die_read_at(struct die_ref ref, struct die *out);

/* The entry that a value of `unit` refers to, with its unit open. It may lie in dwz's file. */
struct die_ref die_follow(struct dwarf_unit *unit, struct dwarf_value reference);
