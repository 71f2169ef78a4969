#include "binary/relocate.h"

#include "binary/elf_entries.h"

/* Other types, such as offsets of thread-local variables, touch nothing that we read. */
static const struct {
	uint16_t machine;
	uint32_t type_32, type_64;
} absolute_types[] = {
	{EM_X86_64, R_X86_64_32, R_X86_64_64},
	{EM_AARCH64, R_AARCH64_ABS32, R_AARCH64_ABS64},
	{EM_386, R_386_32, NO_INDEX},
	{EM_ARM, R_ARM_ABS32, NO_INDEX},
};

static struct bytes stored_bytes(const struct elf_image *image, const struct elf_section *section)
{
	return bytes_slice(image->bytes, section->file_offset, section->size);
}

static bool apply_table(const struct elf_image *image, const struct elf_section *table,
			size_t machine, uint8_t *data, size_t size)
{
	if (table->link >= image->section_count)
		return false;
	struct bytes symbols = stored_bytes(image, &image->sections[table->link]);
	struct cursor c = cursor_over(stored_bytes(image, table));
	for (struct elf_relocation entry; elf_relocation_next(image, table, &c, &entry);) {
		size_t width = entry.type == absolute_types[machine].type_64 ? 8 : 4;
		if (width == 4 && entry.type != absolute_types[machine].type_32)
			continue;

		struct cursor place = cursor_at((struct bytes){data, size}, entry.place);
		uint64_t stored = cursor_le(&place, width);
		Elf64_Sym symbol;
		if (place.failed || !elf_symbol_read(image, symbols, entry.symbol, &symbol) ||
		    symbol.st_shndx == SHN_XINDEX)
			return false;
		uint64_t value = htole64(symbol.st_value +
					 (table->type == SHT_RELA ? entry.addend : stored));
		memcpy(data + entry.place, &value, width);
	}
	return !c.failed;
}

struct error *relocate_section(const struct elf_image *image, const struct elf_section *section,
			       uint8_t *data, size_t size)
{
	size_t machine = 0;
	while (machine < COUNT_OF(absolute_types) &&
	       absolute_types[machine].machine != image->machine)
		machine++;

	for (uint32_t i = 0; i < image->section_count; i++) {
		const struct elf_section *table = &image->sections[i];
		if ((table->type != SHT_RELA && table->type != SHT_REL) ||
		    table->info != section - image->sections)
			continue;
		if (machine == COUNT_OF(absolute_types))
			return error_new(
				ERROR_UNSUPPORTED,
				"relocations for machine %u are not supported; link the file",
				image->machine);
		if (!apply_table(image, table, machine, data, size))
			return error_new(ERROR_DAMAGED, "%s cannot be applied", table->name);
	}
	return NULL;
}
