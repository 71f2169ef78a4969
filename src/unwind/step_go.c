/* Steps through Go code, whose tables give only the size of each frame. */
#include "unwind/walk.h"

#define MAX_CALLER_FRAME 4096

bool walk_step_in_go(struct walk *walk, const struct unwind_rule *rule)
{
	uint64_t record = walk->sp + rule->cfa_offset - 2 * ARCH_WORD_SIZE, frame_pointer;
	struct unwind_rule whole = *rule;

	// The frame pointer has been saved once it points at its own slot, and not before.
	if (rule->cfa_offset > ARCH_WORD_SIZE &&
	    (!walk_register(walk, ARCH_FP, &frame_pointer) || frame_pointer == record))
		rule_save(&whole, 0, -2 * ARCH_WORD_SIZE);
	return walk_step_by_offsets(walk, &whole);
}

/* Before Go 1.21 the function that switches has no frame, so the frame pointer is
 * its caller's. The return address lies as far under that as its own rule says. */
static bool step_to_frame_pointer_owner(struct walk *walk, const struct unwind_rule *rule)
{
	uint64_t frame_pointer, word;
	if (!walk_register(walk, ARCH_FP, &frame_pointer))
		return false;

	for (int32_t size = 2 * ARCH_WORD_SIZE; size <= MAX_CALLER_FRAME; size += ARCH_WORD_SIZE) {
		uint64_t cfa = frame_pointer + 2 * ARCH_WORD_SIZE - size;

		if (!walk_read(walk, cfa - ARCH_WORD_SIZE, &word))
			return false;
		if (walk_return_site(walk, word).kind != RETURN_SITE_CALL)
			continue;

		const struct unwind_rule *caller = walk_caller_rule(walk, word);
		if (caller->kind == RULE_GO && caller->cfa_offset == size) {
			walk_enter_caller(walk, rule, cfa, word, FRAME_FRAME_POINTER);
			return true;
		}
	}
	return walk_stop(walk, STACK_CUT_NO_TABLES);
}

bool walk_step_over_go_switch(struct walk *walk, const struct unwind_rule *rule)
{
	bool has_frame = rule->cfa_offset > ARCH_WORD_SIZE;

	if (has_frame) {
		struct unwind_rule by_frame_pointer = rule_frame_pointer();
		by_frame_pointer.kind = RULE_GO_SWITCH;
		return walk_try_offsets(walk, &by_frame_pointer, FRAME_FRAME_POINTER);
	}
	// It makes its calls on the other stack, but may be interrupted before it has switched.
	return (walk->is_interrupted && walk_try_offsets(walk, rule, FRAME_INSTRUCTIONS)) ||
	       step_to_frame_pointer_owner(walk, rule);
}
