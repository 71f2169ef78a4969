/* Steps that no table vouches for. Each must lead to a likely return address. */
#include "unwind/walk.h"

/* No frame of code without tables is taken to be larger than a default stack. */
#define MAX_GUESSED_FRAME (8U << 20)

#define MAX_START_UP_FRAME 256
#define MAX_REALIGNMENT 128
#define MAX_ALLOCA_SEARCH (256 * 1024)
#define MAX_INTERPRETER_LOCALS 4096

struct return_site walk_return_site(struct walk *walk, uint64_t word)
{
	if (word >> ARCH_ADDRESS_BITS)
		return (struct return_site){.kind = RETURN_SITE_NONE};
	return unwind_cache_ask(walk->cache, walk->source, ASK_RETURN_SITE, word)->site;
}

static bool find_cfa(struct walk *walk, const struct unwind_rule *rule, uint64_t *out)
{
	if (!walk_find_cfa(walk, rule, out) ||
	    (rule->indirect_words && !walk_read(walk, *out, out)))
		return false;
	*out += rule->indirect_words ? (rule->indirect_words - 1) * ARCH_WORD_SIZE : 0;
	return true;
}

static bool find_return_address(struct walk *walk, const struct unwind_rule *rule, uint64_t cfa,
				uint64_t *out)
{
	uint64_t slot = cfa - rule_return_depth(walk->arch->id, rule);

	if (rule->flags & RULE_RETURN_IN_REGISTER)
		return walk_register(walk, rule->return_register, out);
	// Only Go's runtime is known to move between stacks without tables that say so.
	if (rule->kind != RULE_GO_SWITCH && slot - walk->sp >= MAX_GUESSED_FRAME)
		return walk_stop(walk, STACK_CUT_NO_TABLES);
	return walk_read(walk, slot, out);
}

/* Why the word that a rule leads to is no return address. */
static enum stack_end explain_refusal(struct walk *walk, const struct unwind_rule *rule,
				      uint64_t cfa, uint64_t word)
{
	if (rule->kind != RULE_GUESS || rule->flags & (RULE_DOUBTFUL | RULE_GENERATED))
		return STACK_CUT_NO_TABLES;
	if (walk_is_in_fiber_entry(walk, walk_here(walk), cfa, word))
		return STACK_COMPLETE;
	// A switch "returns" to the start of a new fiber.
	return walk->is_interrupted && walk_is_dead_end(walk, word) ? STACK_CUT_SWITCHING
								    : STACK_CUT_NO_TABLES;
}

bool walk_try_offsets(struct walk *walk, const struct unwind_rule *rule, enum frame_origin origin)
{
	enum return_site_kind least =
		rule->flags & RULE_DOUBTFUL ? RETURN_SITE_CALL : RETURN_SITE_GENERATED;
	uint64_t cfa, return_addr;

	if (!find_cfa(walk, rule, &cfa) || !find_return_address(walk, rule, cfa, &return_addr))
		return false;
	return_addr = walk_strip(walk, walk->arch->id, return_addr);
	if (walk_return_site(walk, return_addr).kind < least)
		return walk_stop(walk, explain_refusal(walk, rule, cfa, return_addr));
	walk_enter_caller(walk, walk->arch->id, rule, cfa, return_addr, origin);
	walk->frameless_sp = rule->flags & RULE_IS_PROLOGUE ? cfa : 0;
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

/* The function that calls main or a thread's routine never returns, and in a
 * stripped musl nothing else tells its frame. But if the first return address above
 * it leads into the thread's entry, there is no room for any frame in between. */
static bool try_entry_as_caller(struct walk *walk)
{
	uint64_t word;

	// The link register may hold a caller that the stack does not.
	if (walk->is_interrupted && arch_has_link_register(walk->arch))
		return walk_stop(walk, STACK_CUT_NO_TABLES);
	for (uint64_t slot = walk->sp;
	     slot - walk->sp < MAX_START_UP_FRAME && walk_read_address(walk, slot, &word);
	     slot += ARCH_WORD_SIZE) {
		if (walk_return_site(walk, word).kind == RETURN_SITE_NONE)
			continue;

		const struct unwind_rule *caller = walk_caller_rule(walk, word);
		if (caller->kind != RULE_END || caller->end != STACK_COMPLETE)
			break;
		walk_enter_caller(walk, walk->arch->id, &(struct unwind_rule){0},
				  slot + ARCH_WORD_SIZE, word, FRAME_INSTRUCTIONS);
		return true;
	}
	return walk_stop(walk, STACK_CUT_NO_TABLES);
}

static struct frame_size ask_frame_size(struct walk *walk)
{
	return unwind_cache_ask(walk->cache, walk->source, ASK_FRAME_SIZE, walk_lookup_addr(walk))
		->size;
}

/* Where no call pushes it, a frame record may lie anywhere in its frame, and so does not tell the
 * caller's stack pointer. A caller with tables must tell that by its own record. Without tables,
 * its step is checked like any guess. */
static bool find_sp_by_record(struct walk *walk)
{
	const struct unwind_rule *rule = walk_caller_rule(walk, walk->pc);
	if (rule->kind == RULE_GUESS || rule->kind == RULE_END || rule->kind == RULE_SIGNAL ||
	    (rule->kind == RULE_OFFSETS && rule->cfa_register == ARCH_FP))
		return true;

	struct frame_size size = ask_frame_size(walk);
	uint64_t frame_pointer;
	if (size.kind != FRAME_SIZE_EXACT || !walk_register(walk, ARCH_FP, &frame_pointer) ||
	    frame_pointer - size.bytes - walk->sp >= MAX_GUESSED_FRAME)
		return walk_stop(walk, STACK_CUT_NO_TABLES);
	walk->sp = frame_pointer - size.bytes;
	return true;
}

static bool try_frame_pointer(struct walk *walk, const struct unwind_rule *rule)
{
	if (!walk_try_offsets(walk, &walk->arch->by_frame_pointer, FRAME_FRAME_POINTER))
		return false;
	if (rule->flags & RULE_GENERATED)
		skip_interpreter_locals(walk);
	return !arch_has_link_register(walk->arch) || find_sp_by_record(walk);
}

/* Asking is expensive, and needless for a function that is seen to keep the stack aligned. */
static bool may_be_trampoline(const struct unwind_rule *rule)
{
	if (rule->flags & RULE_GENERATED)
		return false;
	return !(rule->flags & RULE_HAS_GUESS) || rule->flags & RULE_DOUBTFUL ||
	       (rule->cfa_register == ARCH_SP &&
		(rule->cfa_offset <= 0 || rule->cfa_offset % ARCH_STACK_ALIGNMENT));
}

bool walk_step_by_guess(struct walk *walk, const struct unwind_rule *rule)
{
	if (walk->sp == walk->frameless_sp)
		return walk_try_offsets(walk, &walk->arch->at_entry, FRAME_INSTRUCTIONS);
	if (rule->flags & RULE_HAS_GUESS && walk_try_offsets(walk, rule, FRAME_INSTRUCTIONS))
		return true;
	if (may_be_trampoline(rule) && walk_is_in_trampoline(walk, walk_here(walk)))
		return walk_stop(walk, STACK_COMPLETE);
	if (rule->flags & RULE_HAS_GUESS) {
		if (walk->end == STACK_COMPLETE || walk->end == STACK_CUT_SWITCHING)
			return false;
		// Out of reach is not the same as refuted, and a second best could skip a frame.
		if ((walk->end == STACK_CUT_COPY_ENDED && !(rule->flags & RULE_DOUBTFUL)) ||
		    walk_lacks_frame_pointer(walk))
			return false;
	}
	walk->end = STACK_CUT_NO_TABLES;
	return (!(rule->flags & RULE_GENERATED) && try_entry_as_caller(walk)) ||
	       (rule->flags & RULE_OR_FRAME_POINTER && try_frame_pointer(walk, rule));
}

/* Looks for the function's return address, which lies just above where its frame
 * pointer points. With a `callee`, the call must be seen to go there. */
static bool search_frame_pointer(struct walk *walk, uint64_t start, uint32_t bytes, uint64_t callee)
{
	uint64_t word;

	for (uint64_t at = start;
	     at - start < bytes && walk_read_address(walk, at + ARCH_WORD_SIZE, &word);
	     at += ARCH_WORD_SIZE) {
		struct return_site site = walk_return_site(walk, word);

		if (site.kind != RETURN_SITE_NONE &&
		    (!callee || (site.callee_offset && word + site.callee_offset == callee))) {
			walk_set_register(walk, ARCH_FP, at);
			return true;
		}
	}
	return false;
}

bool walk_infer_frame_pointer(struct walk *walk)
{
	uint64_t addr = walk_lookup_addr(walk);
	struct frame_size size = ask_frame_size(walk);

	if (size.kind == FRAME_SIZE_UNKNOWN)
		return false;
	if (size.kind != FRAME_SIZE_DYNAMIC &&
	    search_frame_pointer(walk, walk->sp + size.bytes,
				 size.kind == FRAME_SIZE_EXACT ? ARCH_WORD_SIZE : MAX_REALIGNMENT,
				 0))
		return true;
	// A wide search passes old return addresses, so there not just any call will do.
	return search_frame_pointer(walk, walk->sp, MAX_ALLOCA_SEARCH, addr + size.entry_offset) ||
	       walk_stop(walk, STACK_CUT_NO_REGISTER);
}

/* Whether another record, between the one that was followed and the frame's own, leads here too. */
static bool has_rival_record(struct walk *walk, uint64_t from, uint64_t frame_pointer)
{
	uint64_t saved, word;

	if (frame_pointer - from > MAX_ALLOCA_SEARCH)
		return true;
	for (uint64_t at = from; at < frame_pointer; at += ARCH_WORD_SIZE)
		if (!walk_read(walk, at, &saved) ||
		    (saved == frame_pointer &&
		     walk_read_address(walk, at + ARCH_WORD_SIZE, &word) &&
		     walk_return_site(walk, word).kind != RETURN_SITE_NONE))
			return true;
	return false;
}

/* A record that an earlier call left behind leads to a live frame that has a newer one, or to a
 * function that its own caller did not call. */
static bool is_stale_record(struct walk *walk, uint64_t record_end)
{
	struct frame_size size = ask_frame_size(walk);
	uint64_t frame_pointer, word;

	if (size.kind == FRAME_SIZE_UNKNOWN || !walk_register(walk, ARCH_FP, &frame_pointer) ||
	    has_rival_record(walk, record_end, frame_pointer) ||
	    !walk_read_address(walk, frame_pointer + ARCH_WORD_SIZE, &word))
		return true;

	int32_t offset = walk_return_site(walk, word).callee_offset;
	return offset && word + offset != walk_lookup_addr(walk) + size.entry_offset;
}

static bool find_go_sp(struct walk *walk)
{
	uint64_t frame_pointer;

	if (walk_caller_rule(walk, walk->pc)->kind == RULE_END)
		return true;
	if (!walk_register(walk, ARCH_FP, &frame_pointer) ||
	    frame_pointer - walk->sp >= MAX_GUESSED_FRAME)
		return false;
	walk->sp = frame_pointer + ARCH_WORD_SIZE;
	return true;
}

/* The kernel does not show the link register of a blocked thread, so the caller of a function
 * without a frame is lost. But GCC, which builds the C library, puts that caller's frame record at
 * its stack pointer, and Go one word lower. The record leads to the caller after that. */
bool walk_step_past_caller(struct walk *walk, const struct unwind_rule *rule)
{
	struct unwind_rule by_record = walk->arch->by_frame_pointer;

	by_record.cfa_register = ARCH_SP;
	by_record.cfa_offset =
		(uint32_t)rule->cfa_offset + (rule->kind == RULE_GO ? 1 : 2) * ARCH_WORD_SIZE;
	by_record.flags = RULE_DOUBTFUL;

	uint64_t record_end = walk->sp + by_record.cfa_offset;
	walk->has_passed_caller =
		walk_try_offsets(walk, &by_record, FRAME_FRAME_POINTER) &&
		(rule->kind == RULE_GO
			 ? find_go_sp(walk)
			 : find_sp_by_record(walk) && !is_stale_record(walk, record_end));
	return walk->has_passed_caller || walk_stop(walk, STACK_CUT_NO_REGISTER);
}
