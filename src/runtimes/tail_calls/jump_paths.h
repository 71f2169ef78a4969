/* Searches a function's instructions for the ways in which it can get to another by jumps alone,
 * and keeps what all of those have in common. */
#pragma once

#include "runtimes/tail_calls/call_targets.h"

enum { MOST_TAIL_CALLS = 6 };

/* Outermost first. A link without a module stands for calls that differ between the ways. */
struct tail_chain {
	uint32_t count;
	struct code_addr links[MOST_TAIL_CALLS + 1]; // at each function's jump
};

/* `to` is any address of the innermost function, or of a stub on the way to it. The chain is empty
 * if no jump can have led there. */
void jump_paths_find(struct call_targets *targets, const struct address_space *space,
		     const struct code_function *from, struct code_addr to, struct tail_chain *out);

/* Whether a transfer goes to the stub of the PLT that holds `to`. */
static inline bool transfer_enters_stub(struct code_addr from, struct transfer transfer,
					struct code_addr to)
{
	enum { LONGEST_STUB = 16 };
	return transfer.kind == TRANSFER_DIRECT && from.module == to.module &&
	       to.elf_addr - transfer.target < LONGEST_STUB && code_addr_is_in_plt(to);
}
