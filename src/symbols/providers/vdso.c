#include "symbols/providers/vdso.h"

#include "arch/plt_stubs.h"
#include "base/text/text.h"
#include "symbols/providers/symbol_table.h"

bool image_is_vdso(const struct elf_image *image)
{
	return text_equal(image->path, "[vdso]");
}

struct error *vdso_provider_open(const struct elf_image *image, struct provider *exported,
				 struct provider *bounds, struct provider **out)
{
	enum { MAX_SIZE = 64 << 10 }; // it is a few pages, linked at 0
	SCOPED(symbol_list_fini) struct symbol_list list = {0};
	struct symbol_answer entry, body;
	for (uint64_t elf_addr = 0;
	     exported && bounds && elf_addr < MIN(image->bytes.size, MAX_SIZE); elf_addr++) {
		uint64_t target;
		if (!provider_lookup(exported, elf_addr, 0, &entry) || entry.start != elf_addr)
			continue;
		struct bytes code =
			bytes_slice(elf_image_bytes_at(image, elf_addr), 0, entry.end - elf_addr);
		if (!stub_is_only_a_jump(image->machine, code, elf_addr, &target) ||
		    !provider_lookup(bounds, target, 0, &body) || body.start != target)
			continue;
		if (!vec_push(&list.symbols, (struct symbol){.start = body.start,
							     .end = body.end,
							     .name = entry.symbols->name}))
			return error_no_memory();
	}
	return symbol_table_new("vdso", &list, SAME_ADDRESS_ALIASES, out);
}
