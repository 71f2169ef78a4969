/* The running kernel's symbols, kept from one use to the next: reading them takes a tenth of a
 * second, which `sonde top` could not afford for each screen. */
#pragma once

#include "base/error.h"
#include "symbols/provider.h"

/* Zeroed, it is ready. */
struct kernel_symbols {
	struct provider *table;
	uint64_t read_at, modules_hash;
};

/* *out is valid until the next call. They are read again when they may be out of date. */
MUST_USE struct error *kernel_symbols_get(struct kernel_symbols *symbols, struct provider **out);
void kernel_symbols_fini(struct kernel_symbols *symbols);
