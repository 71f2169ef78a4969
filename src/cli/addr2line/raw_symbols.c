#include "cli/addr2line/raw_symbols.h"

#include "base/text/text.h"
#include "binary/elf_entries.h"
#include "symbols/names/demangle.h"

void raw_symbols_fini(struct raw_symbols *symbols)
{
	hash_index_fini(&symbols->by_name);
	id_map_fini(&symbols->file_by_addr);
}

static struct elf_symbols table_of(struct module *module)
{
	const struct elf_image *image = module_debug_image(module);
	if (!image || !elf_image_find_section_type(image, SHT_SYMTAB))
		image = module_image(module);
	return elf_symbols_of_section(image,
				      elf_image_find_section_type(image, SHT_SYMTAB)
					      ?: elf_image_find_section_type(image, SHT_DYNSYM));
}

static void index_names(struct raw_symbols *symbols, const struct elf_symbols *table)
{
	Elf64_Sym symbol;
	for (uint32_t i = 0; elf_symbol_read(table->image, table->entries, i, &symbol); i++) {
		const char *name = elf_symbols_name(table, i);
		if (name && *name && symbol.st_shndx != SHN_UNDEF &&
		    ELF64_ST_TYPE(symbol.st_info) != STT_FILE &&
		    !hash_index_add(&symbols->by_name, hash_text(name), i))
			symbols->lacked_memory = true;
	}
}

static uint32_t find_demangled(const struct elf_symbols *table, const char *wanted)
{
	SCOPED(buffer_fini) struct buffer text = {0};
	Elf64_Sym symbol;
	for (uint32_t i = 0; elf_symbol_read(table->image, table->entries, i, &symbol); i++) {
		const char *name = elf_symbols_name(table, i);
		text.size = 0;
		if (name && symbol.st_shndx != SHN_UNDEF && demangle(name, &text) &&
		    text_equal(buffer_text(&text) ?: "", wanted))
			return i;
	}
	return NO_INDEX;
}

bool raw_symbols_find(struct raw_symbols *symbols, const char *name, uint64_t *elf_addr)
{
	struct elf_symbols table = table_of(symbols->module);
	if (once_begin(&symbols->names_once)) {
		index_names(symbols, &table);
		once_end(&symbols->names_once);
	}
	uint32_t first = NO_INDEX;
	hash_index_each(row, &symbols->by_name, hash_text(name))
		if (text_equal(elf_symbols_name(&table, row) ?: "", name))
			first = MIN(first, row);
	// Only a name with a scope or parameters can be a demangled one.
	if (first == NO_INDEX && strpbrk(name, ":("))
		first = find_demangled(&table, name);
	Elf64_Sym symbol;
	if (!elf_symbol_read(table.image, table.entries, first, &symbol))
		return false;
	*elf_addr = symbol.st_value;
	return true;
}

static void index_files(struct raw_symbols *symbols, const struct elf_symbols *table)
{
	uint32_t file = NO_INDEX;
	Elf64_Sym symbol;
	for (uint32_t i = 0; elf_symbol_read(table->image, table->entries, i, &symbol) &&
			     ELF64_ST_BIND(symbol.st_info) == STB_LOCAL;
	     i++) {
		if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE)
			file = i;
		else if (ELF64_ST_TYPE(symbol.st_info) != STT_SECTION &&
			 !id_map_set(&symbols->file_by_addr, symbol.st_value, file))
			symbols->lacked_memory = true;
	}
}

const char *raw_symbols_file(struct raw_symbols *symbols, uint64_t elf_addr)
{
	if (once_begin(&symbols->files_once)) {
		symbols->files_table = table_of(symbols->module);
		index_files(symbols, &symbols->files_table);
		once_end(&symbols->files_once);
	}
	uint32_t file = id_map_get(&symbols->file_by_addr, elf_addr);
	const char *name = file == NO_INDEX ? NULL : elf_symbols_name(&symbols->files_table, file);
	return name && *name ? name : NULL;
}
