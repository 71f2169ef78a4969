/* The instructions with which linkers pass a call on to another place. */
#pragma once

#include <stdbool.h>

#include "base/bytes.h"

struct plt_stub {
	enum { STUB_NONE, STUB_BY_SLOT, STUB_BY_INDEX } kind;
	uint64_t target; // the address of the GOT slot that it reads, or its index in .rela.plt
};

struct plt_arch {
	uint32_t jump_slot, glob_dat, relative, irelative; // its types of relocation
	unsigned step, max_size;			   // stubs begin at multiples of step

	/* The stub that begins `code`, which lies at elf_addr. `got_addr` is that of .got.plt. */
	struct plt_stub (*decode)(struct bytes code, uint64_t elf_addr, uint64_t got_addr);
};

/* NULL for a machine whose stubs we cannot read. */
const struct plt_arch *plt_arch_of(uint16_t elf_machine);

/* Whether `code`, which lies at elf_addr, is one direct jump and nothing else. */
bool stub_is_only_a_jump(uint16_t elf_machine, struct bytes code, uint64_t elf_addr,
			 uint64_t *target);
