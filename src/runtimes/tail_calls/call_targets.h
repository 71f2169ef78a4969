/* Follows a call or a jump to the function that it enters, through the PLT and into other files. A
 * function is whatever one entry of the unwind tables covers, so no symbols are needed. */
#pragma once

#include "arch/arch.h"
#include "base/containers/id_table.h"
#include "dwarf/cfi.h"
#include "process/address_space.h"

struct code_addr {
	struct module *module;
	uint32_t module_id;
	uint64_t elf_addr;
};

struct code_function {
	struct code_addr start;
	struct cfi_fde fde;
};

/* Zeroed, it is ready. Modules must outlive it. */
struct call_targets {
	struct id_table modules;
	bool lacks_memory;
};

void call_targets_fini(struct call_targets *targets);

/* False outside a file, and for one whose instructions we cannot read. */
bool code_addr_of(const struct address_space *space, uint64_t runtime_addr, struct code_addr *out);

const struct arch *code_addr_arch(struct code_addr addr);
bool code_addr_is_in_plt(struct code_addr addr);

bool call_targets_function_at(struct call_targets *targets, struct code_addr addr,
			      struct code_function *out);

/* For a transfer in the same file as `from`. False if only the running program could tell. Of
 * several files that define a name, only `likely` can be the one. */
bool call_targets_follow(struct call_targets *targets, const struct address_space *space,
			 struct code_addr from, struct transfer transfer,
			 const struct module *likely, struct code_addr *out);
