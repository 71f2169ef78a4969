/* The two things that GNU addr2line takes from a symbol table beyond names: the
 * address of a symbol, and the source file of a local one. Built on first use. */
#pragma once

#include "base/containers/id_map.h"
#include "base/once.h"
#include "symbols/module.h"
#include "symbols/providers/elf_symbols.h"

/* Set `module` and zero the rest. */
struct raw_symbols {
	struct module *module;
	struct once names_once, files_once;
	struct hash_index by_name;
	struct elf_symbols files_table;
	struct id_map file_by_addr; // to the index of an STT_FILE entry
	atomic_bool lacked_memory;
};

void raw_symbols_fini(struct raw_symbols *symbols);

bool raw_symbols_find(struct raw_symbols *symbols, const char *name, uint64_t *elf_addr);

/* The file that the local symbol at this very address came from, or NULL. */
const char *raw_symbols_file(struct raw_symbols *symbols, uint64_t elf_addr);
