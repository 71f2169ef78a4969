/* Attribute values, in each of the forms that they are stored in. */
#pragma once

#include "base/io/cursor.h"
#include "dwarf/constants.h"

/* What the size of a form depends on. */
struct dwarf_encoding {
	uint8_t version;
	uint8_t addr_size, offset_size; // each 4 or 8
};

/* Not yet followed to the string, address or entry that it may stand for. */
struct dwarf_value {
	uint16_t form;	 // 0 if the attribute is absent
	uint64_t number; // for data stored in place, such as a string, its offset in the section
};

enum { FORM_SIZE_VARIES = -1 };

/* For a switch, as in "case FORMS_OF_OFFSET_SIZE:". */
// clang-format off
#define FORMS_OF_OFFSET_SIZE                                                            \
	DW_FORM_strp: case DW_FORM_line_strp: case DW_FORM_strp_sup: case DW_FORM_sec_offset: \
	case DW_FORM_GNU_ref_alt: case DW_FORM_GNU_strp_alt
// clang-format on

/* An unknown form counts as varying, and fails when it is read. */
int form_fixed_size(uint64_t form, struct dwarf_encoding encoding);

static inline uint64_t form_read_word(struct cursor *c, uint8_t size)
{
	return size == 4 ? cursor_le32(c) : cursor_le64(c);
}

/* Splits off a record that begins with its length, and tells which size of offset it uses. */
static inline struct cursor form_read_record(struct cursor *c, uint8_t *offset_size)
{
	uint32_t length = cursor_le32(c);
	*offset_size = length == UINT32_MAX ? 8 : 4;
	return cursor_sub(c, length == UINT32_MAX ? cursor_le64(c) : length);
}

static inline uint64_t form_skip_data(struct cursor *c, uint64_t size)
{
	uint64_t offset = cursor_offset(c);
	cursor_skip(c, size);
	return offset;
}

/* Any form but DW_FORM_indirect and DW_FORM_implicit_const. Inlined, so that
 * the cursor stays in registers. */
__attribute__((always_inline)) static inline uint64_t form_read(struct cursor *c, uint64_t form,
								struct dwarf_encoding encoding)
{
	switch (form) {
	case DW_FORM_flag_present:
		return 1;
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return cursor_u8(c);
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return cursor_le16(c);
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return cursor_le(c, 3);
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return cursor_le32(c);
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sup8:
	case DW_FORM_ref_sig8:
		return cursor_le64(c);
	case DW_FORM_addr:
		return form_read_word(c, encoding.addr_size);
	case DW_FORM_ref_addr:
		return form_read_word(c, encoding.version == 2 ? encoding.addr_size
							       : encoding.offset_size);
	case FORMS_OF_OFFSET_SIZE:
		return form_read_word(c, encoding.offset_size);
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		return cursor_uleb(c);
	case DW_FORM_sdata:
		return cursor_sleb(c);
	case DW_FORM_string:
		return form_skip_data(c, strnlen((const char *)c->pos, cursor_left(c)) + 1);
	case DW_FORM_data16:
		return form_skip_data(c, 16);
	case DW_FORM_block1:
		return form_skip_data(c, cursor_u8(c));
	case DW_FORM_block2:
		return form_skip_data(c, cursor_le16(c));
	case DW_FORM_block4:
		return form_skip_data(c, cursor_le32(c));
	case DW_FORM_block:
	case DW_FORM_exprloc:
		return form_skip_data(c, cursor_uleb(c));
	default:
		cursor_fail(c);
		return 0;
	}
}

/* Whether the value is an offset from the start of its own unit. */
static inline bool form_is_local_reference(uint64_t form)
{
	return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
}

static inline bool form_is_address(uint64_t form)
{
	return form == DW_FORM_addr || form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
	       (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}
