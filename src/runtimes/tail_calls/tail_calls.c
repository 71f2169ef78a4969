#include "runtimes/tail_calls/tail_calls.h"

#include "base/text/text.h"
#include "symbols/module.h"

enum { NO_CHAIN = NO_INDEX - 1 };

void tail_calls_fini(struct tail_calls *calls)
{
	call_targets_fini(&calls->targets);
	vec_fini(&calls->chains);
	id_map_fini(&calls->by_ends);
}

static struct bytes read_code(void *image, uint64_t elf_addr)
{
	return elf_image_bytes_at(image, elf_addr);
}

/* The first call of a function goes to the loader, before the function has been entered. */
static bool is_binding(struct code_addr callee)
{
	return text_starts_with(text_base_name(module_image(callee.module)->path), "ld-");
}

static bool find_chain(struct call_targets *targets, const struct address_space *space,
		       struct code_addr caller, struct transfer call, struct code_addr callee,
		       struct tail_chain *out)
{
	struct code_addr entry;
	struct code_function called;
	if (transfer_enters_stub(caller, call, callee) ||
	    (caller.module != callee.module && is_binding(callee)) ||
	    !call_targets_follow(targets, space, caller, call, callee.module, &entry) ||
	    !call_targets_function_at(targets, entry, &called) ||
	    // The bytes may only look like a call.
	    called.fde.start != entry.elf_addr ||
	    (entry.module == callee.module &&
	     callee.elf_addr - called.fde.start < called.fde.end - called.fde.start))
		return false;
	jump_paths_find(targets, space, &called, callee, out);
	return out->count;
}

struct error *tail_calls_between(struct tail_calls *calls, const struct address_space *space,
				 uint64_t caller_addr, uint64_t callee_addr, uint32_t *out)
{
	*out = NO_INDEX;
	struct code_addr caller, callee;
	if (!code_addr_of(space, caller_addr, &caller) ||
	    !code_addr_of(space, callee_addr, &callee))
		return NULL;
	struct transfer call = code_addr_arch(caller)->call_before(
		&(struct code_reader){read_code, module_image(caller.module)}, caller.elf_addr + 1);
	if (call.kind == TRANSFER_COMPUTED)
		return NULL;
	struct code_function function;
	if (call_targets_function_at(&calls->targets, callee, &function)) {
		if (call.kind == TRANSFER_DIRECT && caller.module == callee.module &&
		    call.target == function.fde.start)
			return NULL;
		callee = code_addr_is_in_plt(callee) ? callee : function.start;
	}
	uint64_t key = hash_pair(hash_pair(caller.module_id, call.target),
				 hash_pair(callee.module_id, callee.elf_addr));
	uint32_t known = id_map_get(&calls->by_ends, key);
	if (known == NO_INDEX) {
		struct tail_chain chain;
		bool is_found = find_chain(&calls->targets, space, caller, call, callee, &chain);
		known = is_found ? calls->chains.count : NO_CHAIN;
		if ((is_found && !vec_push(&calls->chains, chain)) ||
		    !id_map_set(&calls->by_ends, key, known))
			return error_no_memory();
	}
	*out = known == NO_CHAIN ? NO_INDEX : known;
	return calls->targets.lacks_memory ? error_no_memory() : NULL;
}
