/* Nothing calls a fiber's first function, so the place of its return address holds whatever the
 * fiber's maker put there. A damaged stack or a wrong table looks much the same, and must stay
 * cut. So the less that word proves, the more is asked of the function. */
#include "unwind/walk.h"

#define FIRST_ADDRESS 4096
#define SEARCHED_ABOVE 512

static enum entry_kind ask_entry_kind(struct walk *walk, struct walk_place place)
{
	enum unwind_question question = place.is_interrupted ? ASK_ENTRY : ASK_CALLER_ENTRY;
	return unwind_cache_ask(walk->cache, walk->source, question, place.pc)->entry_kind;
}

static bool has_callers_above(struct walk *walk, uint64_t cfa)
{
	enum stack_end end = walk->end;
	bool has_caller = false;
	uint64_t word;

	for (uint64_t at = cfa;
	     !has_caller && at - cfa < SEARCHED_ABOVE && walk_read(walk, at, &word);
	     at += ARCH_WORD_SIZE)
		has_caller = word >= FIRST_ADDRESS &&
			     walk_return_site(walk, word).kind == RETURN_SITE_CALL;
	walk->end = end;
	return has_caller;
}

bool walk_is_in_trampoline(struct walk *walk, struct walk_place place)
{
	return !place.is_interrupted && place.sp % ARCH_STACK_ALIGNMENT == 0 &&
	       ask_entry_kind(walk, place) == ENTRY_TRAMPOLINE;
}

bool walk_is_in_fiber_entry(struct walk *walk, struct walk_place place, uint64_t cfa, uint64_t word)
{
	// Any other word may be a true return address, into code that we do not know of.
	if (word < FIRST_ADDRESS || word >> ARCH_ADDRESS_BITS) {
		enum entry_kind kind = ask_entry_kind(walk, place);
		if (kind == ENTRY_UNCALLED)
			return !has_callers_above(walk, cfa);
	} else if (walk_is_dead_end(walk, word)) {
		enum entry_kind kind = ask_entry_kind(walk, place);
		if (kind == ENTRY_CALLED || kind == ENTRY_UNCALLED)
			return true;
	}
	return cfa - place.sp == ARCH_WORD_SIZE && walk_is_in_trampoline(walk, place);
}
