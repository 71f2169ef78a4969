/* Named ranges, searched by address: the provider behind every source that is
 * a plain list of symbols, be it an ELF table, kallsyms or a mapping file.
 *
 * Symbols may come in any order, and may nest. They are flattened into disjoint
 * segments, so a look-up is one binary search whatever the nesting. */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vec.h"
#include "base/error.h"
#include "symbols/provider.h"

/* Zeroed, a list is empty. */
struct symbol_list {
	/* The `end` of a SYMBOL_UNSIZED one is only a limit, UINT64_MAX for none: it runs to the
	 * next symbol. With neither a limit nor a next symbol it covers one byte. */
	VEC(struct symbol) symbols;
	struct arena names; // for names that have no other owner,
	void *text;	    // or a block from the heap that holds them
};

void symbol_list_fini(struct symbol_list *list);

/* Gives an empty list room for `count` symbols. False without memory. */
MUST_USE bool symbol_list_reserve(struct symbol_list *list, size_t count);

/* What symbols that start at one address mean. */
enum same_address {
	SAME_ADDRESS_ALIASES,
	SAME_ADDRESS_LATER_WINS,
};

/* Takes the list's contents. `name`, the provider's, must outlive it. An empty
 * list gives no provider: *out is NULL. */
MUST_USE struct error *symbol_table_new(const char *name, struct symbol_list *list,
					enum same_address same_address, struct provider **out);
