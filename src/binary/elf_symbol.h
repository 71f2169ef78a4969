/* One entry of a symbol table, of either class. */
#pragma once

#include "base/cursor.h"
#include "binary/elf_image.h"

struct elf_symbol {
	uint64_t elf_addr; // also in an object file, where the stored value is not one
	uint16_t section;
	uint8_t type, binding; // STT_ and STB_
};

/* False past the end of the table. */
static inline bool elf_symbol_read(const struct elf_image *image, struct bytes table,
				   uint64_t index, struct elf_symbol *out)
{
	struct cursor c =
		cursor_at(table, index * (image->is_64bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)));
	cursor_skip(&c, 4); // st_name
	uint64_t value = image->is_64bit ? 0 : (uint32_t)cursor_le64(&c);
	uint8_t info = cursor_le16(&c);
	uint16_t section = cursor_le16(&c);
	if (image->is_64bit)
		value = cursor_le64(&c);
	if (image->type == ET_REL && section < MIN(image->section_count, SHN_LORESERVE))
		value += image->sections[section].elf_addr;
	*out = (struct elf_symbol){value, section, ELF64_ST_TYPE(info), ELF64_ST_BIND(info)};
	return !c.failed;
}
