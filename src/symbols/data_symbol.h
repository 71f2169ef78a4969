/* Names a variable, such as a lock, by its address. */
#pragma once

#include "symbols/module.h"

struct data_symbol {
	const char *name; // as the linker has it; it lives as long as the module
	uint64_t elf_addr, size;
};

/* Whether the address lies in the module's variables. Cheap. */
bool data_symbol_is_possible(const struct module *module, uint64_t elf_addr);

/* Reads whole symbol tables, and may look for a debug file: ask seldom. */
bool data_symbol_find(struct module *module, uint64_t elf_addr, struct data_symbol *out);
