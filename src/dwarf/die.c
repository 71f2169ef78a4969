#include "dwarf/die.h"

static enum die_field field_of(uint64_t attribute)
{
	static const uint8_t standard[0x80] = {
		[DW_AT_name] = DIE_NAME,
		[DW_AT_linkage_name] = DIE_LINKAGE_NAME,
		[DW_AT_abstract_origin] = DIE_ORIGIN,
		[DW_AT_specification] = DIE_ORIGIN,
		[DW_AT_low_pc] = DIE_LOW_PC,
		[DW_AT_high_pc] = DIE_HIGH_PC,
		[DW_AT_ranges] = DIE_RANGES,
		[DW_AT_decl_file] = DIE_DECL_FILE,
		[DW_AT_decl_line] = DIE_DECL_LINE,
		[DW_AT_call_file] = DIE_CALL_FILE,
		[DW_AT_call_line] = DIE_CALL_LINE,
		[DW_AT_call_column] = DIE_CALL_COLUMN,
		[DW_AT_language] = DIE_LANGUAGE,
		[DW_AT_stmt_list] = DIE_STMT_LIST,
		[DW_AT_producer] = DIE_PRODUCER,
		[DW_AT_comp_dir] = DIE_COMP_DIR,
		[DW_AT_str_offsets_base] = DIE_STR_OFFSETS_BASE,
		[DW_AT_addr_base] = DIE_ADDR_BASE,
		[DW_AT_rnglists_base] = DIE_RNGLISTS_BASE,
		[DW_AT_dwo_name] = DIE_SPLIT_NAME,
	};
	if (LIKELY(attribute < COUNT_OF(standard)))
		return standard[attribute];
	switch (attribute) {
	case DW_AT_MIPS_linkage_name:
		return DIE_LINKAGE_NAME;
	case DW_AT_GNU_dwo_name:
		return DIE_SPLIT_NAME;
	case DW_AT_GNU_dwo_id:
		return DIE_SPLIT_ID;
	case DW_AT_GNU_ranges_base:
		return DIE_RANGES_BASE;
	case DW_AT_GNU_addr_base:
		return DIE_ADDR_BASE;
	case DW_AT_GNU_discriminator:
		return DIE_DISCRIMINATOR;
	default:
		return DIE_UNUSED;
	}
}

struct cursor die_read(const struct dwarf_unit *unit, const struct abbrev *abbrev, struct cursor c,
		       struct die *out)
{
	struct dwarf_encoding encoding = unit->header.encoding;
	struct cursor layout = cursor_at(unit->abbrevs->bytes, abbrev->attributes);
	out->abbrev = abbrev;
	memset(out->forms, 0, sizeof(out->forms));
	for (;;) {
		uint64_t attribute = cursor_uleb(&layout);
		uint64_t form = cursor_uleb(&layout);
		if (!attribute && !form)
			return c;
		enum die_field field = field_of(attribute);
		if (form == DW_FORM_implicit_const) {
			out->numbers[field] = cursor_sleb(&layout);
		} else {
			if (UNLIKELY(form == DW_FORM_indirect))
				form = cursor_uleb(&c);
			out->numbers[field] = form_read(&c, form, encoding);
		}
		out->forms[field] = form;
	}
}

bool die_read_at(struct die_ref ref, struct die *out)
{
	if (!ref.unit || ref.unit->file->store->overspent)
		return false;
	struct cursor c = dwarf_unit_cursor(ref.unit, ref.offset);
	const struct abbrev *abbrev = die_begin(ref.unit->abbrevs, &c);
	if (!abbrev)
		return false;
	c = die_read(ref.unit, abbrev, c, out);
	return !c.failed &&
	       dwarf_store_spend(ref.unit->file->store, cursor_offset(&c) - ref.offset);
}

static struct die_ref entry_in(const struct dwarf_file *file, uint64_t offset)
{
	struct dwarf_unit *unit = file ? dwarf_file_unit_at(file, offset) : NULL;
	return (struct die_ref){unit && dwarf_unit_open(unit) ? unit : NULL, offset};
}

struct die_ref die_follow(struct dwarf_unit *unit, struct dwarf_value reference)
{
	if (form_is_local_reference(reference.form))
		return (struct die_ref){unit, unit->header.offset + reference.number};
	switch (reference.form) {
	case DW_FORM_ref_addr:
		return entry_in(unit->file, reference.number);
	case DW_FORM_ref_sup4:
	case DW_FORM_ref_sup8:
	case DW_FORM_GNU_ref_alt:
		return entry_in(unit->file->shared, reference.number);
	default:
		return (struct die_ref){0};
	}
}
