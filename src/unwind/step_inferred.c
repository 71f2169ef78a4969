/* Steps that no table vouches for. Each must lead to a likely return address. */
#include "unwind/walk.h"

/* No frame of code without tables is taken to be larger than a default stack. */
#define MAX_GUESSED_FRAME (8U << 20)

#define MAX_REALIGNMENT 128
#define MAX_ALLOCA_SEARCH (256 * 1024)
#define MAX_INTERPRETER_LOCALS 4096

struct return_site walk_return_site(struct walk *walk, uint64_t word)
{
	if (word >> ARCH_ADDRESS_BITS)
		return (struct return_site){RETURN_SITE_NONE};
	return unwind_cache_ask(walk->cache, walk->source, ASK_RETURN_SITE, word)->site;
}

bool walk_try_offsets(struct walk *walk, const struct unwind_rule *rule, enum frame_origin origin)
{
	uint64_t cfa, return_addr;
	if (!walk_find_cfa(walk, rule, &cfa))
		return false;
	// Only Go's runtime is known to move between stacks without tables that say so.
	if (rule->kind != RULE_GO_SWITCH && cfa - walk->sp - 1 >= MAX_GUESSED_FRAME)
		return walk_stop(walk, STACK_CUT_NO_TABLES);
	if (!walk_read(walk, cfa - ARCH_WORD_SIZE, &return_addr))
		return false;

	enum return_site_kind least =
		rule->flags & RULE_DOUBTFUL ? RETURN_SITE_CALL : RETURN_SITE_GENERATED;
	if (walk_return_site(walk, return_addr).kind < least)
		return walk_stop(walk, STACK_CUT_NO_TABLES);
	walk_enter_caller(walk, rule, cfa, return_addr, origin);
	return true;
}

/* HotSpot's interpreter moves the return address to make room for a method's
 * locals, and keeps the caller's true stack pointer under the frame pointer.
 * Compiled callers are found from that. No other JIT's frame has an address
 * just above itself in that slot. */
static void skip_interpreter_locals(struct walk *walk)
{
	uint64_t caller_sp;
	if (walk_read(walk, walk->sp - 3 * ARCH_WORD_SIZE, &caller_sp) &&
	    caller_sp - walk->sp <= MAX_INTERPRETER_LOCALS && caller_sp % ARCH_WORD_SIZE == 0)
		walk->sp = caller_sp;
}

bool walk_step_by_guess(struct walk *walk, const struct unwind_rule *rule)
{
	walk->end = STACK_CUT_NO_TABLES;
	if (rule->cfa_offset && walk_try_offsets(walk, rule, FRAME_INSTRUCTIONS))
		return true;
	// Out of reach is not the same as refuted, and a second best could skip a frame.
	if (walk->end == STACK_CUT_COPY_ENDED || walk->end == STACK_CUT_NO_REGISTER)
		return false;

	const struct unwind_rule by_frame_pointer = rule_frame_pointer();
	if (!(rule->flags & RULE_OR_FRAME_POINTER) ||
	    !walk_try_offsets(walk, &by_frame_pointer, FRAME_FRAME_POINTER))
		return false;
	if (rule->flags & RULE_GENERATED)
		skip_interpreter_locals(walk);
	return true;
}

/* The space that alloca took holds old return addresses, so there the call must
 * be seen to go to this very function. */
static bool can_be_own_return(struct walk *walk, const struct frame_size *size, uint64_t word)
{
	struct return_site site = walk_return_site(walk, word);

	if (size->kind != FRAME_SIZE_DYNAMIC)
		return site.kind != RETURN_SITE_NONE;
	return site.callee_offset &&
	       word + site.callee_offset == walk_lookup_addr(walk) + size->entry_offset;
}

bool walk_infer_frame_pointer(struct walk *walk)
{
	static const uint32_t search_bytes[] = {
		[FRAME_SIZE_UNKNOWN] = 0,
		[FRAME_SIZE_EXACT] = ARCH_WORD_SIZE,
		[FRAME_SIZE_ALIGNED] = MAX_REALIGNMENT,
		[FRAME_SIZE_DYNAMIC] = MAX_ALLOCA_SEARCH,
	};
	struct frame_size size =
		unwind_cache_ask(walk->cache, walk->source, ASK_FRAME_SIZE, walk_lookup_addr(walk))
			->size;

	for (uint32_t extra = 0; extra < search_bytes[size.kind]; extra += ARCH_WORD_SIZE) {
		uint64_t frame_pointer = walk->sp + size.bytes + extra, word;

		if (!walk_read(walk, frame_pointer + ARCH_WORD_SIZE, &word))
			break;
		if (can_be_own_return(walk, &size, word)) {
			walk_set_register(walk, ARCH_FP, frame_pointer);
			return true;
		}
	}
	return walk_stop(walk, STACK_CUT_NO_REGISTER);
}
