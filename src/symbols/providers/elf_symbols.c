#include "symbols/providers/elf_symbols.h"

#include "base/io/cursor.h"
#include "base/once.h"
#include "base/text/text.h"
#include "binary/elf_entries.h"
#include "symbols/providers/symbol_table.h"

enum { MAX_SCANS = 4 };

static struct elf_symbols table_over(const struct elf_image *image, struct bytes entries,
				     struct bytes strings)
{
	const uint8_t *last_nul = strings.size ? memrchr(strings.data, 0, strings.size) : NULL;
	strings.size = last_nul ? last_nul - strings.data + 1 : 0;
	return (struct elf_symbols){image, entries, strings};
}

struct elf_symbols elf_symbols_of_section(const struct elf_image *image,
					  const struct elf_section *section)
{
	struct bytes entries = {0}, strings = {0};
	if (section && (section->type == SHT_SYMTAB || section->type == SHT_DYNSYM) &&
	    section->link < image->section_count) {
		error_free(elf_image_section_data(image, section, &entries));
		error_free(
			elf_image_section_data(image, &image->sections[section->link], &strings));
	}
	return table_over(image, entries, strings);
}

/* The GNU hash table states no count: the last symbol is where its highest chain ends. */
static uint64_t count_by_gnu_hash(struct bytes hash, bool is_64bit)
{
	struct cursor c = cursor_over(hash);
	uint32_t bucket_count = cursor_le32(&c);
	uint32_t first_hashed = cursor_le32(&c);
	uint64_t filter_words = cursor_le32(&c);
	cursor_skip(&c, sizeof(uint32_t) + filter_words * (is_64bit ? 8 : 4));
	uint64_t last = 0;
	for (uint32_t i = 0; i < bucket_count && !c.failed; i++) {
		uint32_t chain = cursor_le32(&c);
		last = MAX(last, chain);
	}
	if (last < first_hashed)
		return first_hashed;
	cursor_skip(&c, (last - first_hashed) * sizeof(uint32_t));
	while (!(cursor_le32(&c) & 1) && !c.failed)
		last++;
	return c.failed ? 0 : last + 1;
}

static struct elf_symbols table_of_dynamic_segment(const struct elf_image *image)
{
	const struct elf_segment *dynamic = elf_image_find_segment(image, PT_DYNAMIC);
	if (!dynamic)
		return (struct elf_symbols){.image = image};
	struct cursor c =
		cursor_over(bytes_slice(image->bytes, dynamic->file_offset, dynamic->file_size));
	size_t word = image->is_64bit ? 8 : 4;
	struct bytes entries = {0}, strings = {0};
	uint64_t count = 0, strings_size = 0;
	for (uint64_t tag; (tag = cursor_le(&c, word)) != DT_NULL;) {
		uint64_t value = cursor_le(&c, word);
		struct bytes target = elf_image_bytes_at(image, value);
		struct cursor chain_count = cursor_at(target, sizeof(uint32_t));
		if (tag == DT_SYMTAB)
			entries = target;
		else if (tag == DT_STRTAB)
			strings = target;
		else if (tag == DT_STRSZ)
			strings_size = value;
		else if (tag == DT_HASH)
			count = cursor_le32(&chain_count);
		else if (tag == DT_GNU_HASH && !count)
			count = count_by_gnu_hash(target, image->is_64bit);
	}
	return table_over(image, bytes_slice(entries, 0, count * elf_symbol_size(image)),
			  bytes_slice(strings, 0, strings_size));
}

static const char *entry_name(const struct elf_symbols *table, const Elf64_Sym *entry)
{
	if (!entry->st_name || entry->st_name >= table->strings.size)
		return NULL;
	return (const char *)table->strings.data + entry->st_name;
}

const char *elf_symbols_name(const struct elf_symbols *table, uint32_t index)
{
	Elf64_Sym entry;
	return elf_symbol_read(table->image, table->entries, index, &entry)
		       ? entry_name(table, &entry)
		       : NULL;
}

/* Assemblers' own labels, ARM's marks of code and data, and mold's names for PLT stubs. */
static bool is_bookkeeping(const char *name)
{
	enum { SEARCHED_LENGTH = 4096 }; // any number of names can be the tails of one long string
	return !name[0] || name[0] == '$' || text_starts_with(name, ".L") ||
	       text_starts_with(name, ".annobin") ||
	       memmem(name, strnlen(name, SEARCHED_LENGTH), "$plt", strlen("$plt")) ||
	       text_equal(name, "_PROCEDURE_LINKAGE_TABLE_");
}

/* Gives a symbol without a size the end of its section as a limit. False unless it is in code. */
static bool make_label(struct symbol *symbol, const struct elf_section *section)
{
	if (!section || !(section->flags & SHF_EXECINSTR) || is_bookkeeping(symbol->name) ||
	    symbol->start - section->elf_addr >= section->size)
		return false;
	symbol->end = section->elf_addr + section->size;
	symbol->flags = SYMBOL_UNSIZED | SYMBOL_LABEL;
	return symbol->end > symbol->start;
}

static bool make_symbol(const struct elf_symbols *table, const Elf64_Sym *entry, struct symbol *out)
{
	const struct elf_image *image = table->image;
	unsigned type = ELF64_ST_TYPE(entry->st_info), binding = ELF64_ST_BIND(entry->st_info);
	bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
	bool in_section = entry->st_shndx < MIN(image->section_count, SHN_LORESERVE);
	const struct elf_section *section = in_section ? &image->sections[entry->st_shndx] : NULL;
	if ((!is_function && type != STT_OBJECT && type != STT_NOTYPE) ||
	    entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS ||
	    entry->st_shndx == SHN_COMMON || (section && !(section->flags & SHF_ALLOC)))
		return false;

	uint64_t start = entry->st_value;
	if (image->machine == EM_ARM && is_function)
		start &= ~UINT64_C(1); // set for Thumb code
	*out = (struct symbol){
		.start = start, .end = start + entry->st_size, .name = entry_name(table, entry)};
	out->binding = binding == STB_LOCAL  ? BINDING_LOCAL
		       : binding == STB_WEAK ? BINDING_WEAK
					     : BINDING_GLOBAL;
	out->is_indirect = type == STT_GNU_IFUNC;
	if (!out->name)
		return false;
	return entry->st_size ? out->end > start : make_label(out, section);
}

/* Sorting a large table takes longer than all else that one question needs. So each of the
 * first few is answered from a table of just the symbols that hold its address. */
struct elf_provider {
	struct provider provider;
	struct provider_ops ops;
	struct elf_symbols symbols;
	atomic_uint scan_count;
	struct provider *scanned[MAX_SCANS];
	struct once sorting;
	struct provider *sorted;
	bool lacks_memory;
};

/* With `holding`, only the symbols whose stated size covers that address. NULL if there are none.
 */
static struct error *gather(const struct elf_provider *elf, const uint64_t *holding,
			    struct provider **out)
{
	const struct elf_symbols *table = &elf->symbols;
	SCOPED(symbol_list_fini) struct symbol_list list = {0};
	size_t count = table->entries.size / elf_symbol_size(table->image);
	if (!holding && !symbol_list_reserve(&list, count))
		return error_no_memory();
	Elf64_Sym entry;
	for (uint32_t i = 0;
	     i < NO_INDEX && elf_symbol_read(table->image, table->entries, i, &entry); i++) {
		struct symbol symbol;
		if (holding && *holding - entry.st_value >= entry.st_size)
			continue;
		if (make_symbol(table, &entry, &symbol) && !vec_push(&list.symbols, symbol))
			return error_no_memory();
	}
	return symbol_table_new(elf->ops.name, &list, SAME_ADDRESS_ALIASES, out);
}

static struct provider *scan(struct elf_provider *elf, uint64_t elf_addr)
{
	bool values_are_addresses = elf->symbols.image->machine != EM_ARM; // see make_symbol
	unsigned turn = values_are_addresses && !elf->sorting.done ? elf->scan_count++ : MAX_SCANS;
	if (turn >= MAX_SCANS)
		return NULL;
	error_free(gather(elf, &elf_addr, &elf->scanned[turn]));
	return elf->scanned[turn];
}

static bool elf_lookup(struct provider *provider, uint64_t elf_addr, unsigned lookup_flags,
		       struct symbol_answer *answer)
{
	struct elf_provider *elf = (struct elf_provider *)provider;
	struct provider *table = scan(elf, elf_addr);
	if (!table && once_begin(&elf->sorting)) {
		AUTO(error_free) struct error *err = gather(elf, NULL, &elf->sorted);
		elf->lacks_memory = err;
		once_end(&elf->sorting);
	}
	table = table ?: elf->sorted;
	return table && table->ops->lookup(table, elf_addr, lookup_flags, answer);
}

static const char *elf_problem(struct provider *provider)
{
	struct elf_provider *elf = (struct elf_provider *)provider;
	return elf->sorting.done && elf->lacks_memory ? "no memory for its symbols" : NULL;
}

static void elf_free(struct provider *provider)
{
	struct elf_provider *elf = (struct elf_provider *)provider;
	for (size_t i = 0; i < MAX_SCANS; i++)
		provider_free(elf->scanned[i]);
	provider_free(elf->sorted);
	free(elf);
}

static struct error *table_provider_open(const struct elf_symbols *table, const char *name,
					 struct provider **out)
{
	*out = NULL;
	if (!table->entries.size)
		return NULL;
	struct elf_provider *elf = calloc(1, sizeof(*elf));
	if (!elf)
		return error_no_memory();
	elf->ops = (struct provider_ops){
		.name = name, .lookup = elf_lookup, .problem = elf_problem, .free = elf_free};
	elf->provider.ops = &elf->ops;
	elf->symbols = *table;
	*out = &elf->provider;
	return NULL;
}

struct error *symtab_provider_open(const struct elf_image *image, const char *name,
				   struct provider **out)
{
	const struct elf_section *section = elf_image_find_section_type(image, SHT_SYMTAB);
	struct elf_symbols table = elf_symbols_of_section(image, section);
	if (section && section->size && (!table.entries.size || !table.strings.size))
		return error_new(ERROR_DAMAGED, "%s: its symbol table is damaged", image->path);
	return table_provider_open(&table, name, out);
}

struct error *dynsym_provider_open(const struct elf_image *image, struct provider **out)
{
	struct elf_symbols table =
		elf_symbols_of_section(image, elf_image_find_section_type(image, SHT_DYNSYM));
	if (!table.entries.size)
		table = table_of_dynamic_segment(image);
	return table_provider_open(&table, "dynsym", out);
}
