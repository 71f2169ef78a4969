/* Decodes single entries of call frame information, for the other cfi_* files. */
#pragma once

#include "base/io/cursor.h"
#include "dwarf/cfi.h"

/* DW_EH_PE_*: a format in the low half of the byte, and what it is relative to in the high. */
enum cfi_encoding {
	CFI_POINTER_NATIVE = 0x00,
	CFI_POINTER_ULEB = 0x01,
	CFI_POINTER_U16 = 0x02,
	CFI_POINTER_U32 = 0x03,
	CFI_POINTER_U64 = 0x04,
	CFI_POINTER_SLEB = 0x09,
	CFI_POINTER_S16 = 0x0a,
	CFI_POINTER_S32 = 0x0b,
	CFI_POINTER_S64 = 0x0c,
	CFI_POINTER_FORMAT = 0x0f,
	CFI_POINTER_FROM_ITSELF = 0x10,
	CFI_POINTER_FROM_INDEX = 0x30,
};

/* `start_addr` is where the cursor's first byte is loaded. */
uint64_t cfi_read_pointer(struct cursor *c, uint8_t encoding, unsigned address_size,
			  uint64_t start_addr);

/* Steps over the entry at the cursor. False at the end of the table. */
bool cfi_skip_entry(struct cursor *c, enum cfi_format format);

/* False if what lies at `offset` is a CIE, or damaged. */
bool cfi_read_fde(const struct cfi_sections *sections, uint64_t offset, struct cfi_fde *out);
