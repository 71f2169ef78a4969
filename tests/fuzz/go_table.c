/* Go's pclntab: finding it in an ELF file, then names, lines, inlined calls and frame sizes. */
#include "entry.h"
#include "symbols/module.h"
#include "symbols/providers/go.h"
#include "unwind/go_rule.h"
#include "use.h"

enum { LOOKUPS = 16, STEP = 7 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elf_image *image = NULL;
	AUTO(module_free) struct module *module = NULL;
	struct provider *provider = NULL;
	struct go_table table;
	error_free(elf_image_open_memory((struct bytes){data, size}, "fuzz", &image));
	if (image)
		error_free(module_new(image, NULL, &module));
	if (!module || !go_table_open(image, &table))
		return 0;
	error_free(go_provider_open(module, &provider));
	for (uint64_t i = 0; provider && i < LOOKUPS; i++) {
		struct symbol_answer answer;
		struct go_function function;
		if (provider_lookup(provider, image->entry + i * STEP, LOOKUP_DETAILS, &answer))
			use_answer(&answer);
		if (go_find_function(&table, image->entry + i * STEP, &function))
			rule_from_go(size % 2 ? &arch_aarch64 : &arch_x86_64, &function);
	}
	provider_free(provider);
	return 0;
}
