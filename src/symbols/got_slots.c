#include "symbols/got_slots.h"

#include "arch/plt_stubs.h"
#include "base/text/text.h"
#include "binary/elf_entries.h"
#include "symbols/providers/elf_symbols.h"

void got_slots_fini(struct got_slots *slots)
{
	vec_fini(&slots->list);
	id_map_fini(&slots->by_addr);
	id_map_fini(&slots->by_index);
}

static uint64_t addend_of(const struct elf_image *image, const struct elf_relocation *entry)
{
	struct cursor in_place = cursor_over(elf_image_bytes_at(image, entry->place));
	return entry->addend ?: cursor_le(&in_place, image->is_64bit ? 8 : 4);
}

static bool read_relocations(const struct elf_image *image, const struct plt_arch *arch,
			     const struct elf_section *section, struct got_slots *out)
{
	struct elf_symbols symbols = elf_symbols_of_section(
		image,
		section->link < image->section_count ? &image->sections[section->link] : NULL);
	const struct elf_section *got = elf_image_find_section(image, ".got");
	bool is_indexed = text_ends_with(section->name, ".plt");
	struct cursor c = elf_image_section_cursor(image, section);
	struct elf_relocation entry;
	for (uint64_t index = 0; elf_relocation_next(image, section, &c, &entry); index++) {
		struct got_slot slot = {0};
		if (entry.type == arch->jump_slot || entry.type == arch->glob_dat)
			slot.name = elf_symbols_name(&symbols, entry.symbol);
		else if (entry.type == arch->irelative)
			slot.resolver_addr = addend_of(image, &entry);
		else if (entry.type == arch->relative && got &&
			 entry.place - got->elf_addr < got->size)
			slot.elf_addr = addend_of(image, &entry);
		if (!slot.name && !slot.resolver_addr && !slot.elf_addr)
			continue;
		uint32_t row = out->list.count;
		if (!vec_push(&out->list, slot) || !id_map_set(&out->by_addr, entry.place, row) ||
		    (is_indexed && !id_map_set(&out->by_index, index, row)))
			return false;
	}
	return true;
}

bool got_slots_read(const struct elf_image *image, struct got_slots *out)
{
	static const char *const names[] = {".rela.plt", ".rela.dyn", ".rela.iplt",
					    ".rel.plt",	 ".rel.dyn",  ".rel.iplt"};
	const struct plt_arch *arch = plt_arch_of(image->machine);
	for (size_t i = 0; arch && i < COUNT_OF(names); i++) {
		const struct elf_section *section = elf_image_find_section(image, names[i]);
		if (section && !read_relocations(image, arch, section, out))
			return false;
	}
	return true;
}
