/* A label without a size reaches to the next symbol. In .dynsym that may be a thousand stripped
 * functions away, so there it names only the function that it is known to lie in. */
#pragma once

#include "base/error.h"
#include "symbols/provider.h"

/* Replaces *symbols, which may be NULL, with a provider that owns it. The two that give functions'
 * bounds must outlive that, and may be NULL. On failure *symbols is freed. */
MUST_USE struct error *bounded_labels_wrap(struct provider **symbols, struct provider *tables,
					   struct provider *swept);
