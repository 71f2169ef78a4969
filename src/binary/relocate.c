#include "binary/relocate.h"

#include "binary/elf_symbol.h"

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
	size_t word = image->is_64bit ? 8 : 4;
	struct cursor c = cursor_over(stored_bytes(image, table));
	while (cursor_left(&c)) {
		uint64_t offset = cursor_le(&c, word);
		uint64_t info = cursor_le(&c, word);
		uint64_t addend = table->type == SHT_RELA ? cursor_le(&c, word) : 0;
		uint32_t type = image->is_64bit ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
		uint32_t index = image->is_64bit ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
		size_t width = type == absolute_types[machine].type_64 ? 8 : 4;
		if (width == 4 && type != absolute_types[machine].type_32)
			continue;

		struct cursor place = cursor_at((struct bytes){data, size}, offset);
		uint64_t stored = cursor_le(&place, width);
		struct elf_symbol symbol;
		if (place.failed || !elf_symbol_read(image, symbols, index, &symbol) ||
		    symbol.section == SHN_XINDEX)
			return false;
		uint64_t value =
			htole64(symbol.elf_addr + (table->type == SHT_RELA ? addend : stored));
		memcpy(data + offset, &value, width);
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
