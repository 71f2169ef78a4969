/* An ELF file's symbol tables, stubs and MiniDebugInfo, with a look-up in each section. */
#include "symbols/module.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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
	struct symbol_answer answer;
	module_lookup(module, image->entry, LOOKUP_NO_LINES, &answer);
	for (uint32_t i = 0; i < image->section_count; i++)
		module_lookup(module, image->sections[i].elf_addr, LOOKUP_NO_LINES, &answer);
	return 0;
}
