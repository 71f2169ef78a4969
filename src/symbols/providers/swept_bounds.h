/* The bounds of functions that have neither a symbol nor an unwind entry, as assembly in a
 * stripped library does, from their instructions. Their samples so stay together, and an exported
 * label without a size does not lend its name to all the code that follows it. */
#pragma once

#include "binary/elf_image.h"
#include "symbols/provider.h"

/* `tables` gives the bounds that are known, and may be NULL. It and the image must outlive the
 * provider. *out is NULL for another CPU's code. */
MUST_USE struct error *swept_bounds_provider_open(const struct elf_image *image,
						  struct provider *tables, struct provider **out);
