/* The provider of last resort. Unwind tables survive stripping and have one
 * entry for each function, so code without a name still gets its true bounds:
 * its samples stay together, and apart from those of its neighbours. */
#pragma once

#include "binary/elf_image.h"
#include "symbols/provider.h"

/* The image must outlive the provider. *out is NULL if it has no tables. */
MUST_USE struct error *unwind_bounds_provider_open(struct elf_image *image, struct provider **out);
