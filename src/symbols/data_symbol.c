#include "symbols/data_symbol.h"

#include "binary/elf_entries.h"
#include "symbols/providers/elf_symbols.h"

bool data_symbol_is_possible(const struct module *module, uint64_t elf_addr)
{
	const struct elf_image *image = module_image(module);
	for (uint32_t i = 0; i < image->segment_count; i++) {
		const struct elf_segment *segment = &image->segments[i];
		if (segment->type == PT_LOAD && segment->flags & PF_W &&
		    elf_addr - segment->elf_addr < segment->memory_size)
			return true;
	}
	return false;
}

static bool search(const struct elf_image *image, uint32_t type, uint64_t elf_addr,
		   struct data_symbol *out)
{
	if (!image)
		return false;
	struct elf_symbols table =
		elf_symbols_of_section(image, elf_image_find_section_type(image, type));
	Elf64_Sym entry;
	for (uint32_t i = 0; elf_symbol_read(image, table.entries, i, &entry); i++) {
		if (ELF64_ST_TYPE(entry.st_info) != STT_OBJECT || entry.st_shndx == SHN_UNDEF ||
		    elf_addr - entry.st_value >= entry.st_size)
			continue;
		*out = (struct data_symbol){elf_symbols_name(&table, i), entry.st_value,
					    entry.st_size};
		if (out->name && out->name[0])
			return true;
	}
	return false;
}

bool data_symbol_find(struct module *module, uint64_t elf_addr, struct data_symbol *out)
{
	return search(module_image(module), SHT_SYMTAB, elf_addr, out) ||
	       search(module_image(module), SHT_DYNSYM, elf_addr, out) ||
	       search(module_debug_image(module), SHT_SYMTAB, elf_addr, out);
}
