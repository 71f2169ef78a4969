#include "symbols/unwind_bounds.h"

#include "dwarf/cfi.h"

struct unwind_bounds {
	struct provider provider;
	struct cfi_table *eh_frame, *debug_frame;
};

static bool bounds_lookup(struct provider *provider, uint64_t elf_addr,
			  __attribute__((unused)) unsigned lookup_flags,
			  struct symbol_answer *answer)
{
	const struct unwind_bounds *bounds = (const struct unwind_bounds *)provider;
	struct cfi_fde fde;
	if (!cfi_find_fde(bounds->eh_frame, elf_addr, &fde) &&
	    !cfi_find_fde(bounds->debug_frame, elf_addr, &fde))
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
