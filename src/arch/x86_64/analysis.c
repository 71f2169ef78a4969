#include "arch/x86_64/parts.h"

bool x86_64_has_other_stack(const struct frame_state *frame)
{
	uint16_t source = frame->registers[ARCH_SP].symbol;

	if (frame->foreign_sp && source == frame->foreign_sp)
		return true;
	if (source == SYMBOL_SAVED_SP)
		source = frame->saved_sp.symbol;
	return source < ARCH_PC && source != ARCH_SP && !(X86_64_PRESERVED_MASK >> source & 1);
}

/* Onward, to where the function is left. */

struct exit_search {
	bool is_generated;
	struct unwind_rule found, doubtful;
	bool has_returned;
	bool switches; // a way out leads to another stack, whose frames are not our callers
	bool keeps_frame_pointer; // so it is a caller's, and following it would skip a frame
};

/* Where the return address is now, judging by the machine that is about to use it. */
static bool locate_return_address(const struct frame_state *frame, struct unwind_rule *rule)
{
	const struct value popped_frame_pointer = {.symbol = ARCH_FP, .is_loaded = true};
	struct value sp = frame->registers[ARCH_SP];
	struct value target = frame_state_load(frame, sp), slot = target;

	if (target.symbol >= (target.is_loaded ? FIRST_UNKNOWN : ARCH_PC) ||
	    (!target.is_loaded && target.offset))
		return false;
	rule->flags = RULE_HAS_GUESS;
	if (!target.is_loaded) {
		// If arguments are dropped meanwhile, the caller has a frame pointer to go by.
		slot = sp.symbol < ARCH_PC
			       ? sp
			       : (struct value){.symbol = ARCH_SP, .offset = -ARCH_WORD_SIZE};
		rule->return_register = target.symbol;
		rule->flags |= RULE_RETURN_IN_REGISTER;
	} else if (target.symbol == ARCH_SP &&
		   value_equal(frame->registers[ARCH_FP], popped_frame_pointer)) {
		// The same slot, from the register by which the saved frame pointer is known.
		slot = (struct value){.symbol = ARCH_FP, .offset = ARCH_WORD_SIZE};
	}
	rule->cfa_register = slot.symbol;
	return !__builtin_add_overflow(slot.offset, ARCH_WORD_SIZE, &rule->cfa_offset);
}

/* V8 has one shared prologue that functions call, and that returns with their frame set up. */
static void note_prologue(struct value final_fp, struct unwind_rule *rule)
{
	if (!value_is_near(final_fp, ARCH_SP) || rule->cfa_register != ARCH_SP ||
	    rule->indirect_words || final_fp.offset > 0)
		return;
	rule->cfa_offset = final_fp.offset + ARCH_WORD_SIZE;
	rule->kept |= 1U << ARCH_FP;
	rule->flags |= RULE_IS_PROLOGUE;
}

static bool go_through_saved_sp(const struct frame_state *frame, struct unwind_rule *rule)
{
	int32_t words = rule->cfa_offset / ARCH_WORD_SIZE;

	if (words < 0 || words >= UINT8_MAX || rule->cfa_offset % ARCH_WORD_SIZE)
		return false;
	rule->indirect_words = words + 1;
	rule->cfa_register = frame->saved_sp.symbol;
	rule->cfa_offset = frame->saved_sp.offset;
	return true;
}

static struct unwind_rule rule_at_exit(const struct frame_state *frame)
{
	struct unwind_rule rule = {.kind = RULE_GUESS};

	if (!locate_return_address(frame, &rule))
		return (struct unwind_rule){.kind = RULE_GUESS};
	for (unsigned reg = 0; reg < ARCH_PC; reg++)
		if (reg != ARCH_SP && value_equal(frame->registers[reg], value_at_start(reg)))
			rule.kept |= 1U << reg;
	for (unsigned i = 0; i < X86_64_PRESERVED_COUNT; i++) {
		struct value value = frame->registers[x86_64_preserved[i]];

		if (value.is_loaded && value.symbol == rule.cfa_register)
			rule_save(ARCH_X86_64, &rule, i, (int64_t)value.offset - rule.cfa_offset);
	}
	if (rule.cfa_register == SYMBOL_SAVED_SP && !go_through_saved_sp(frame, &rule))
		return (struct unwind_rule){.kind = RULE_GUESS};
	return rule;
}

static bool has_popped_frame_pointer(const struct frame_state *frame)
{
	struct value sp = frame->registers[ARCH_SP], fp = frame->registers[ARCH_FP];
	return fp.is_loaded && fp.symbol == sp.symbol &&
	       (int64_t)fp.offset + ARCH_WORD_SIZE == sp.offset;
}

/* Whether an exit goes on with a saved context: its stack pointer or its address is read through
 * an argument, or it jumps to an address from the top of a stack that it was given. */
static bool is_switch(const struct frame_state *frame, const struct instruction *exit)
{
	struct value sp = frame->registers[ARCH_SP];

	if (exit->operation == OPERATION_RETURN && sp.symbol == ARCH_SP) {
		struct value target = frame_state_load(frame, sp);
		return target.is_loaded && target.symbol < ARCH_PC && target.symbol != ARCH_SP &&
		       target.symbol != ARCH_FP;
	}
	return x86_64_has_other_stack(frame) &&
	       (sp.symbol >= SYMBOL_SAVED_SP || exit->operation == OPERATION_DISPATCH);
}

static bool visit_for_exit(void *context, const struct path *path,
			   const struct instruction *instruction)
{
	struct exit_search *search = context;
	const struct frame_state *frame = &path->frame;

	// A loop that HotSpot compiled while it ran has no return. Its only epilogue jumps to the
	// runtime, which takes the return address off the stack.
	bool is_tail_call = search->is_generated && instruction->operation == OPERATION_JUMP &&
			    has_popped_frame_pointer(frame);
	if (instruction->operation != OPERATION_RETURN &&
	    instruction->operation != OPERATION_DISPATCH && !is_tail_call)
		return false;

	if (!search->is_generated && is_switch(frame, instruction)) {
		search->switches = true;
		return false;
	}
	// A dispatch may be a tail call or a switch. And compilers call with an aligned stack:
	// to return from there is to have run on into the next function, or into a stub that
	// HotSpot enters only when the frame is gone.
	if (instruction->operation == OPERATION_DISPATCH ||
	    (frame->call_count && value_equal(frame->registers[ARCH_SP], frame->sp_at_call))) {
		if (!(search->doubtful.flags & RULE_HAS_GUESS))
			search->doubtful = rule_at_exit(frame);
		return false;
	}
	search->found = rule_at_exit(frame);
	if (!frame->call_count)
		note_prologue(frame->registers[ARCH_FP], &search->found);
	search->has_returned = true;
	search->keeps_frame_pointer =
		value_equal(frame->registers[ARCH_FP], value_at_start(ARCH_FP));
	return search->found.flags & RULE_HAS_GUESS;
}

static bool find_exit(struct analyzer *analyzer, const struct code_place *place, unsigned flags,
		      struct exit_search *search)
{
	flags |= place->is_return ? EXPLORE_AFTER_CALL : 0;
	flags |= place->is_generated ? 0 : EXPLORE_TRUST_CALLS;
	if ((place->is_return && place->pc == place->function_end) ||
	    !analyzer_explore(analyzer, place, place->pc, flags, visit_for_exit, search))
		return false;
	search->found.flags |= search->keeps_frame_pointer ? 0 : RULE_OR_FRAME_POINTER;
	return true;
}

/* A switch may end in a jump through a register, in place of a return. */
static bool visit_for_jump_back(void *context, const struct path *path,
				const struct instruction *instruction)
{
	struct unwind_rule *rule = context;

	if (instruction->operation != OPERATION_DISPATCH)
		return false;
	struct frame_state frame = path->frame;
	frame_state_execute(&frame, &(struct instruction){.operation = OPERATION_PUSH,
							  .from = instruction->from});
	*rule = rule_at_exit(&frame);
	return true;
}

/* For a function that is on another stack by now. A fiber that has called it before has its
 * registers there. The target of a longjmp has not. */
static struct unwind_rule rule_after_switch(struct analyzer *analyzer,
					    const struct code_place *place)
{
	struct unwind_rule rule = {0};

	analyzer_explore(analyzer, place, place->pc, 0, visit_for_jump_back, &rule);
	return rule.saved && rule.cfa_register == ARCH_SP ? rule : rule_end(STACK_CUT_SWITCHING);
}

struct unwind_rule x86_64_guess_rule(struct analyzer *analyzer, const struct code_place *place)
{
	struct exit_search onward = {.is_generated = place->is_generated,
				     .doubtful.kind = RULE_GUESS};
	struct place_search search = {.place = place};
	struct unwind_rule rule;

	if (place->function_start && place->function_start == place->program_entry)
		return rule_end(STACK_COMPLETE);
	if (place->is_generated && !place->is_return &&
	    x86_64_precedes_shared_prologue(place->code, place->pc)) {
		rule = x86_64_rule_frameless(0);
		rule.kind = RULE_GUESS;
		rule.flags = RULE_HAS_GUESS;
		return rule;
	}
	if (find_exit(analyzer, place, 0, &onward))
		return onward.found;

	bool is_reached = analyzer_find_place(analyzer, place->function_start, &search);
	if (is_reached && !place->is_return && x86_64_has_other_stack(&search.frame))
		return rule_after_switch(analyzer, place);
	if (is_reached && analyzer_rule_at(place, &search.frame, &rule))
		return rule;
	if (!place->function_start && analyzer_find_place(analyzer, place->program_entry, &search))
		return rule_end(STACK_COMPLETE);
	if (!place->is_return && onward.switches)
		return rule_end(STACK_CUT_SWITCHING);
	if (!place->is_generated && find_exit(analyzer, place, EXPLORE_CASES, &onward))
		return onward.found;

	// Compiled code that returns from somewhere unknown has realigned its stack, so its
	// frame pointer would give the right return address with a wrong stack pointer.
	bool misleads = onward.keeps_frame_pointer ||
			(onward.has_returned && !place->is_generated) ||
			(is_reached && !frame_state_has_frame_pointer(&search.frame));
	onward.doubtful.flags |= RULE_DOUBTFUL | (misleads ? 0 : RULE_OR_FRAME_POINTER);
	return onward.doubtful;
}

struct frame_size x86_64_frame_size(struct analyzer *analyzer, const struct code_place *place)
{
	return analyzer_frame_size(analyzer, place, FRAME_SIZE_DYNAMIC);
}
