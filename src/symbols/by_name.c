#include "symbols/by_name.h"

#include "base/text/text.h"
#include "binary/elf_entries.h"
#include "symbols/providers/elf_symbols.h"

static struct elf_symbols table_of_type(const struct elf_image *image, uint32_t type)
{
	return elf_symbols_of_section(image, elf_image_find_section_type(image, type));
}

static bool defines(const struct elf_symbols *table, uint32_t index, const char *name,
		    struct named_symbol *out)
{
	Elf64_Sym entry;
	if (!elf_symbol_read(table->image, table->entries, index, &entry) ||
	    entry.st_shndx == SHN_UNDEF || !text_equal(elf_symbols_name(table, index) ?: "", name))
		return false;
	*out = (struct named_symbol){.elf_addr = entry.st_value,
				     .size = entry.st_size,
				     .is_uncertain = ELF64_ST_TYPE(entry.st_info) == STT_GNU_IFUNC};
	return true;
}

static bool search(const struct elf_symbols *table, const char *name, struct named_symbol *out)
{
	uint32_t count = MIN(table->entries.size / elf_symbol_size(table->image), NO_INDEX);
	for (uint32_t i = 0; i < count; i++)
		if (defines(table, i, name, out))
			return true;
	return false;
}

/* The table has a header, a filter, the first symbol of each bucket, and each symbol's hash. The
 * low bit of a hash ends its bucket. */
static bool look_up(const struct elf_symbols *table, struct cursor c, const char *name,
		    struct named_symbol *out)
{
	uint32_t hash = 5381;
	for (const char *at = name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;
	uint64_t bucket_count = cursor_le32(&c), first_hashed = cursor_le32(&c);
	uint64_t filter_words = cursor_le32(&c);
	cursor_skip(&c, sizeof(uint32_t) + filter_words * (table->image->is_64bit ? 8 : 4));
	struct cursor buckets = cursor_sub(&c, bucket_count * sizeof(uint32_t));
	cursor_skip(&buckets, hash % MAX(bucket_count, 1) * sizeof(uint32_t));
	uint32_t index = cursor_le32(&buckets);
	if (!index || index < first_hashed)
		return false;
	cursor_skip(&c, (index - first_hashed) * sizeof(uint32_t));
	bool is_found = false;
	for (uint32_t link = 0; !(link & 1) && !c.failed; index++) {
		struct named_symbol version;
		link = cursor_le32(&c);
		if ((link | 1) != (hash | 1) || !defines(table, index, name, &version))
			continue;
		version.is_uncertain |=
			is_found && (out->is_uncertain || out->elf_addr != version.elf_addr);
		*out = version;
		is_found = true;
	}
	return is_found;
}

bool symbol_find_exported(const struct elf_image *image, const char *name, struct named_symbol *out)
{
	struct elf_symbols table = table_of_type(image, SHT_DYNSYM);
	const struct elf_section *hashes = elf_image_find_section_type(image, SHT_GNU_HASH);
	return hashes ? look_up(&table, elf_image_section_cursor(image, hashes), name, out)
		      : search(&table, name, out);
}

bool symbol_find(const struct elf_image *image, const char *name, struct named_symbol *out)
{
	struct elf_symbols table = table_of_type(image, SHT_SYMTAB);
	return symbol_find_exported(image, name, out) || search(&table, name, out);
}
