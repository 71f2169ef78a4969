#include "symbols/providers/unwind_bounds.h"

#include "dwarf/cfi.h"

struct unwind_bounds {
	struct provider provider;
	struct cfi_table *eh_frame, *debug_frame;
};

static bool find_entry(const struct unwind_bounds *bounds, uint64_t elf_addr, struct cfi_fde *out)
{
	return cfi_find_fde(bounds->eh_frame, elf_addr, out) ||
	       cfi_find_fde(bounds->debug_frame, elf_addr, out);
}

uint64_t unwind_bounds_next_gap(struct provider *provider, uint64_t elf_addr, uint64_t *gap_end)
{
	const struct unwind_bounds *bounds = (const struct unwind_bounds *)provider;
	if (!bounds)
		return elf_addr;
	for (struct cfi_fde fde; elf_addr < *gap_end && find_entry(bounds, elf_addr, &fde);)
		elf_addr = fde.end;
	uint64_t next = cfi_next_fde_start(bounds->eh_frame, elf_addr);
	uint64_t next_in_debug = cfi_next_fde_start(bounds->debug_frame, elf_addr);
	*gap_end = MIN(*gap_end, MIN(next, next_in_debug));
	return elf_addr;
}

static bool bounds_lookup(struct provider *provider, uint64_t elf_addr,
			  __attribute__((unused)) unsigned lookup_flags,
			  struct symbol_answer *answer)
{
	struct cfi_fde fde;
	if (!find_entry((const struct unwind_bounds *)provider, elf_addr, &fde))
		return false;
	symbol_answer_set(answer, NULL, fde.start, fde.end, 0);
	return true;
}

static void bounds_free(struct provider *provider)
{
	struct unwind_bounds *bounds = (struct unwind_bounds *)provider;
	cfi_table_free(bounds->eh_frame);
	cfi_table_free(bounds->debug_frame);
	free(bounds);
}

struct error *unwind_bounds_provider_open(struct elf_image *image, struct provider **out)
{
	static const struct provider_ops ops = {
		.name = "unwind-table", .lookup = bounds_lookup, .free = bounds_free};
	struct unwind_bounds *bounds = calloc(1, sizeof(*bounds));
	if (!bounds)
		return error_no_memory();
	bounds->provider.ops = &ops;
	struct error *err = cfi_table_open(image, CFI_EH_FRAME, &bounds->eh_frame)
				    ?: cfi_table_open(image, CFI_DEBUG_FRAME, &bounds->debug_frame);
	*out = NULL;
	if (bounds->eh_frame || bounds->debug_frame)
		*out = &bounds->provider;
	else
		bounds_free(&bounds->provider);
	return err;
}
