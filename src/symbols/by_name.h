/* Finds a symbol by its name, where providers go from an address to a name. */
#pragma once

#include "binary/elf_image.h"

struct named_symbol {
	uint64_t elf_addr, size;
	bool is_uncertain; // the loader chooses the address: by a resolver, or among versions
};

/* A symbol that the file defines for others. With a GNU hash table this takes a few comparisons.
 */
bool symbol_find_exported(const struct elf_image *image, const char *name,
			  struct named_symbol *out);

/* The same, or else any in its .symtab, all of which is searched. */
bool symbol_find(const struct elf_image *image, const char *name, struct named_symbol *out);
