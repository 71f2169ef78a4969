/* Names such as "memcpy@plt" for the stubs through which a file calls others.
 *
 * Linkers lay stubs out in many ways, so their order is not relied on: each is
 * decoded to find the GOT slot that it jumps through, and the relocation of
 * that slot gives the name. */
#pragma once

#include "binary/elf_image.h"
#include "symbols/provider.h"

/* `symbols`, which may be NULL, names the resolvers of indirect functions.
 * *out is NULL if there are no stubs. */
MUST_USE struct error *plt_provider_open(const struct elf_image *image, struct provider *symbols,
					 struct provider **out);
