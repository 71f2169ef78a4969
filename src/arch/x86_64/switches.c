/* Code that moves between stacks: the switches and entries of fibers, and the delivery of
 * exceptions. Without Capstone the answers are all negative. */
#include <string.h>

#include "arch/x86_64/parts.h"

/* From the load of the stack pointer to either end of a switch. */
#define SWITCH_REACH 128
#define LONGEST_SWITCH 512

/* And to the end of the call that starts a fiber. */
#define START_REACH 32

/* GCC's __builtin_eh_return brings the handler's stack pointer, and then its address, in this. */
#define HANDLER_REGISTER X86_64_RCX

/* Of libgcc's calls, the last but one writes the handler's registers. The last is a hook for
 * debuggers. */
#define CALLS_AFTER_INSTALLING 1

static bool visit_for_handler(void *context, const struct path *path,
			      const struct instruction *instruction)
{
	bool *is_installing = context;
	uint16_t sp = path->frame.registers[ARCH_SP].symbol;

	// Paths come in the order of their calls, so no later one will do.
	if (path->frame.call_count > CALLS_AFTER_INSTALLING)
		return true;
	if (instruction->operation == OPERATION_DISPATCH)
		*is_installing = instruction->from == HANDLER_REGISTER;
	else if (instruction->operation == OPERATION_RETURN)
		*is_installing = sp == HANDLER_REGISTER || sp >= FIRST_UNKNOWN;
	return *is_installing;
}

bool x86_64_is_installing_handler(struct analyzer *analyzer, const struct code_place *place)
{
	bool is_installing = false;

	if (place->pc != place->function_end)
		analyzer_explore(analyzer, place, place->pc, 0, visit_for_handler, &is_installing);
	return is_installing;
}

/* mov to %rsp, from memory or a register. It may be the middle of another instruction. */
static bool may_load_sp(const uint8_t *code)
{
	return ((code[0] & 0xfc) == 0x48 && code[1] == 0x8b && (code[2] & 0x38) == 0x20) ||
	       ((code[0] & 0xfb) == 0x48 && code[1] == 0x89 && (code[2] & 0xc7) == 0xc4);
}

/* As analyzer_reach, for a place near a load of the stack pointer. A look at the bytes spares
 * nearly all functions the decoder. */
static bool reach_near_load(struct analyzer *analyzer, const struct code_place *place,
			    unsigned before, unsigned after, struct frame_state *out)
{
	uint64_t first = place->pc - MIN(place->pc - place->function_start, before);
	uint64_t end = MIN(place->function_end, place->pc + after);
	struct bytes around = bytes_slice(code_read(place->code, first), 0, end - first);

	for (size_t at = 0; at + 3 <= around.size; at++)
		if (may_load_sp(around.data + at))
			return analyzer_reach(analyzer, place, out);
	return false;
}

/* Whether a function that loads its stack pointer has pushed something, or done the load. */
static bool is_amid_switch(struct analyzer *analyzer, const struct code_place *place)
{
	struct frame_state frame;
	const struct value *sp = &frame.registers[ARCH_SP];

	return place->pc != place->function_start &&
	       place->function_end - place->function_start <= LONGEST_SWITCH &&
	       reach_near_load(analyzer, place, SWITCH_REACH, SWITCH_REACH, &frame) &&
	       (!value_is_near(*sp, ARCH_SP) || sp->offset < 0);
}

/* A switch in assembly often has tables that say nothing. */
struct unwind_rule x86_64_check_rule(struct analyzer *analyzer, const struct code_place *place,
				     struct unwind_rule rule,
				     __attribute__((unused)) const struct call_rules *calls)
{
	bool says_nothing = !place->is_return && rule.kind == RULE_OFFSETS && !rule.saved &&
			    rule_has_cfa_of(&rule, &arch_x86_64.at_entry);
	return says_nothing && is_amid_switch(analyzer, place) ? x86_64_guess_rule(analyzer, place)
							       : rule;
}

static bool visit_for_way_back(void *context, const struct path *path,
			       const struct instruction *instruction)
{
	const struct frame_state *frame = &path->frame;
	bool *is_dead_end = context;

	*is_dead_end = true;
	if ((instruction->operation != OPERATION_RETURN &&
	     instruction->operation != OPERATION_DISPATCH) ||
	    x86_64_has_other_stack(frame))
		return false;

	// An ordinary function leaves with the stack as it found it, perhaps through the PLT.
	*is_dead_end = value_equal(frame->registers[ARCH_SP], value_at_start(ARCH_SP)) &&
		       (instruction->operation == OPERATION_RETURN ||
			(instruction->from == NO_REGISTER && !frame->call_count));
	return !*is_dead_end;
}

static bool has_no_way_back(struct analyzer *analyzer, const struct code_place *place)
{
	bool is_dead_end = false;

	analyzer_explore(analyzer, place, place->pc, 0, visit_for_way_back, &is_dead_end);
	return is_dead_end;
}

static bool never_returns(struct analyzer *analyzer, const struct code_place *place)
{
	return place->pc == place->function_end || has_no_way_back(analyzer, place);
}

static bool has_lost_first_sp(const struct frame_state *frame)
{
	for (unsigned reg = 0; reg < ARCH_PC; reg++)
		if (value_is_near(frame->registers[reg], ARCH_SP))
			return false;
	for (unsigned i = 0; i < frame->store_count; i++)
		if (value_is_near(frame->stores[i].content, ARCH_SP))
			return false;
	return true;
}

static bool has_started_fiber(struct analyzer *analyzer, const struct code_place *place)
{
	struct frame_state frame;

	return reach_near_load(analyzer, place, START_REACH, 0, &frame) &&
	       (x86_64_has_other_stack(&frame) || has_lost_first_sp(&frame)) &&
	       x86_64_return_site(place->code, place->pc).kind == RETURN_SITE_CALL &&
	       never_returns(analyzer, place);
}

/* A call leaves the stack one word short of aligned, and a function makes up for that before it
 * calls. This one has not, or has popped the word, or has aligned and kept no way back. */
static bool calls_as_if_uncalled(const struct frame_state *frame)
{
	struct value sp = frame->registers[ARCH_SP];

	if (value_is_near(sp, ARCH_SP))
		return sp.offset > 0 || sp.offset % ARCH_STACK_ALIGNMENT == 0;
	return frame->sp_bound == FRAME_SIZE_ALIGNED && has_lost_first_sp(frame);
}

static bool confirms(const struct frame_state *frame, const struct unwind_rule *rule)
{
	if (!rule)
		return value_is_near(frame->registers[ARCH_SP], ARCH_SP) ||
		       value_is_near(frame->registers[ARCH_FP], ARCH_SP);

	struct value base = frame->registers[rule->cfa_register];
	return rule->kind == RULE_OFFSETS && value_is_near(base, ARCH_SP) &&
	       (int64_t)base.offset + rule->cfa_offset == ARCH_WORD_SIZE;
}

static enum entry_kind find_entry_kind(struct analyzer *analyzer, const struct code_place *place,
				       const struct unwind_rule *rule)
{
	struct frame_state frame;

	// No path is seen to a catch block or a case. Tables that tell of a frame are believed
	// there.
	if (!analyzer_reach(analyzer, place, &frame))
		return rule && rule->saved ? ENTRY_CALLED : ENTRY_NONE;
	if (place->is_return && calls_as_if_uncalled(&frame) && never_returns(analyzer, place))
		return ENTRY_TRAMPOLINE;
	return confirms(&frame, rule) ? ENTRY_UNCALLED : ENTRY_NONE;
}

/* Every byte is tried as an opcode. Four bytes seldom hit the range by chance. */
static void find_references(struct bytes code, uint64_t code_addr, uint64_t first, uint64_t last,
			    struct references *out)
{
	for (size_t at = 2; at + sizeof(int32_t) <= code.size; at++) {
		const uint8_t *bytes = code.data + at;
		int32_t operand;
		memcpy(&operand, bytes, sizeof(operand));
		uint64_t target = code_addr + at + sizeof(operand) + operand;

		if (UNLIKELY(target - first <= last - first)) {
			out->has_call |= bytes[-1] == 0xe8;
			if (bytes[-2] == 0x8d && (bytes[-1] & 0xc7) == 5) // lea target(%rip)
				out->last_taken = MAX(out->last_taken, target);
		}
	}
}

const struct fiber_analysis x86_64_fibers = {
	.is_dead_end = has_no_way_back,
	.has_started_fiber = has_started_fiber,
	.entry_kind = find_entry_kind,
	.find_references = find_references,
};
