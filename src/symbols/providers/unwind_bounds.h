/* The provider of last resort. Unwind tables survive stripping and have one
 * entry for each function, so code without a name still gets its true bounds:
 * its samples stay together, and apart from those of its neighbours. */
#pragma once

#include "binary/elf_image.h"
#include "symbols/provider.h"

/* The image must outlive the provider. *out is NULL if it has no tables. */
MUST_USE struct error *unwind_bounds_provider_open(struct elf_image *image, struct provider **out);

/* The first address from elf_addr on that no entry holds. Lowers *gap_end to where the next one
 * begins, and looks no further than that. `provider` is one of these, or NULL. */
uint64_t unwind_bounds_next_gap(struct provider *provider, uint64_t elf_addr, uint64_t *gap_end);
