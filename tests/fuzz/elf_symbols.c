/* An ELF file as a module: its headers, symbol tables, stubs, MiniDebugInfo, links to debug files,
 * and compressed or relocated sections, with look-ups in each section of code. */
#include "entry.h"
#include "symbols/module.h"
#include "use.h"

enum { MAX_SECTIONS = 64 };

static void look_up(struct module *module, uint64_t elf_addr, unsigned lookup_flags)
{
	struct symbol_answer answer;
	if (module_lookup(module, elf_addr, lookup_flags, &answer))
		use_answer(&answer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct symbol_settings settings = {.search.offline = true, .no_cache = true};
	struct elf_image *image = NULL;
	AUTO(module_free) struct module *module = NULL;
	error_free(elf_image_open_memory((struct bytes){data, size}, "[vdso]", &image));
	if (image)
		error_free(module_new(image, &settings, &module));
	if (!module)
		return 0;
	look_up(module, image->entry, LOOKUP_NO_LINES);
	for (uint32_t i = 0; i < MIN(image->section_count, MAX_SECTIONS); i++) {
		const struct elf_section *section = &image->sections[i];
		if (section->flags & SHF_EXECINSTR) {
			look_up(module, section->elf_addr, LOOKUP_NO_LINES);
			look_up(module, section->elf_addr + section->size / 2,
				LOOKUP_ALIASES | LOOKUP_OWNERS);
		}
	}
	look_up(module, UINT64_MAX, 0); // no source knows it, so all are opened
	use_text(module_problem(module));
	return 0;
}
