/* The entries of symbol tables and of relocation tables, in either class of file. */
#pragma once

#include "base/io/cursor.h"
#include "binary/elf_image.h"

static inline size_t elf_symbol_size(const struct elf_image *image)
{
	return image->is_64bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

/* False past the end of the table. st_value becomes an elf_addr in an object file too. */
static inline bool elf_symbol_read(const struct elf_image *image, struct bytes table,
				   uint32_t index, Elf64_Sym *out)
{
	size_t size = elf_symbol_size(image);
	const uint8_t *stored = bytes_slice(table, index * (uint64_t)size, size).data;
	if (!stored)
		return false;
	if (image->is_64bit) {
		memcpy(out, stored, sizeof(*out));
	} else {
		Elf32_Sym narrow;
		memcpy(&narrow, stored, sizeof(narrow));
		*out = (Elf64_Sym){.st_name = narrow.st_name,
				   .st_info = narrow.st_info,
				   .st_other = narrow.st_other,
				   .st_shndx = narrow.st_shndx,
				   .st_value = narrow.st_value,
				   .st_size = narrow.st_size};
	}
	if (image->type == ET_REL && out->st_shndx < MIN(image->section_count, SHN_LORESERVE))
		out->st_value += image->sections[out->st_shndx].elf_addr;
	return true;
}

struct elf_relocation {
	uint64_t place;
	uint64_t addend; // 0 in a table of type SHT_REL, which leaves it at the place
	uint32_t type, symbol;
};

/* The next entry of `table`, whose bytes the cursor is in. False after the last whole one. */
static inline bool elf_relocation_next(const struct elf_image *image,
				       const struct elf_section *table, struct cursor *c,
				       struct elf_relocation *out)
{
	if (!cursor_left(c))
		return false;
	size_t word = image->is_64bit ? 8 : 4;
	out->place = cursor_le(c, word);
	uint64_t info = cursor_le(c, word);
	out->addend = table->type == SHT_RELA ? cursor_le(c, word) : 0;
	out->type = image->is_64bit ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
	out->symbol = image->is_64bit ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
	return !c->failed;
}
