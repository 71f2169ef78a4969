/* Steps through Go code, whose tables give only the size of each frame. */
#include "unwind/walk.h"

#define MAX_CALLER_FRAME 4096

/* The signal handler that plants a call first pushes the link register, in two words. */
static bool step_with_link_register(struct walk *walk, const struct unwind_rule *rule)
{
	uint64_t link;

	if (!walk_follow_offsets(walk, rule))
		return false;
	if (rule->flags & RULE_CALLER_INTERRUPTED) {
		if (walk_read(walk, walk->sp, &link))
			walk_set_register(walk, walk->arch->link_register, link);
		walk->sp += ARCH_STACK_ALIGNMENT;
	}
	return true;
}

bool walk_step_in_go(struct walk *walk, const struct unwind_rule *rule)
{
	if (arch_has_link_register(walk->arch))
		return step_with_link_register(walk, rule);

	uint64_t record = walk->sp + rule->cfa_offset - 2 * ARCH_WORD_SIZE, frame_pointer;
	struct unwind_rule whole = *rule;

	// The frame pointer has been saved once it points at its own slot, and not before.
	if (rule->cfa_offset > ARCH_WORD_SIZE &&
	    (!walk_register(walk, ARCH_FP, &frame_pointer) || frame_pointer == record))
		rule_save(walk->arch->id, &whole, 0, -2 * ARCH_WORD_SIZE);
	return walk_follow_offsets(walk, &whole);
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
			walk_enter_caller(walk, walk->arch->id, rule, cfa, word,
					  FRAME_FRAME_POINTER);
			return true;
		}
	}
	return walk_stop(walk, STACK_CUT_NO_TABLES);
}

/* Where the thread's goroutine was left, by its `sched`. The fields of a `g` have kept their places
 * in all releases. `m.curg` has not, but is the only goroutine of the thread's in that part of `m`.
 */
static bool find_parked_sp(struct walk *walk, uint64_t *out)
{
	enum { G_STACK_LOW = 0, G_STACK_HIGH = 8, G_M = 48, G_SCHED_SP = 56 };
	enum { FIRST_CURG = 128, LAST_CURG = 256 };
	uint64_t system, thread, goroutine, owner, low, high;

	if (!walk_register(walk, AARCH64_X(28), &system) || !walk_read(walk, system + G_M, &thread))
		return false;
	for (uint64_t at = FIRST_CURG; at <= LAST_CURG; at += ARCH_WORD_SIZE) {
		if (!walk_read(walk, thread + at, &goroutine))
			return false;
		if (goroutine != system && walk_read(walk, goroutine + G_M, &owner) &&
		    owner == thread && walk_read(walk, goroutine + G_STACK_LOW, &low) &&
		    walk_read(walk, goroutine + G_STACK_HIGH, &high) &&
		    walk_read(walk, goroutine + G_SCHED_SP, out) && low <= *out && *out < high)
			return true;
	}
	return walk_stop(walk, STACK_CUT_SWITCHING);
}

/* On AArch64, Go before 1.21 breaks the chain of frame pointers at the switch. */
static bool step_to_parked_goroutine(struct walk *walk, const struct unwind_rule *rule)
{
	uint64_t sp, return_addr;

	if (!find_parked_sp(walk, &sp) || !walk_read(walk, sp, &return_addr))
		return false;
	if (walk_return_site(walk, return_addr).kind != RETURN_SITE_CALL)
		return walk_stop(walk, STACK_CUT_SWITCHING);
	walk_enter_caller(walk, ARCH_AARCH64, &(struct unwind_rule){0}, sp + rule->cfa_offset,
			  return_addr, FRAME_INSTRUCTIONS);
	return true;
}

bool walk_step_over_go_switch(struct walk *walk, const struct unwind_rule *rule)
{
	if (walk->arch->id == ARCH_AARCH64)
		return step_to_parked_goroutine(walk, rule);

	bool has_frame = rule->cfa_offset > ARCH_WORD_SIZE;

	if (has_frame) {
		struct unwind_rule by_frame_pointer = walk->arch->by_frame_pointer;
		by_frame_pointer.kind = RULE_GO_SWITCH;
		return walk_try_offsets(walk, &by_frame_pointer, FRAME_FRAME_POINTER);
	}
	// It makes its calls on the other stack, but may be interrupted before it has switched.
	return (walk->is_interrupted && walk_try_offsets(walk, rule, FRAME_INSTRUCTIONS)) ||
	       step_to_frame_pointer_owner(walk, rule);
}
