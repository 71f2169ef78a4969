/* The frame at an instruction follows from the frame at any later one, and from what runs in
 * between. At a return that is known without tables, and at a call it is known from any. */
#include "arch/aarch64/parts.h"

static bool is_from_register(struct value value)
{
	return !value.is_loaded && value.symbol < ARCH_REGISTER_COUNT &&
	       value.symbol != SYMBOL_SAVED_SP;
}

static struct value load_slot(const struct frame_state *frame, struct value cfa, unsigned words)
{
	return words ? frame_state_load(frame, value_add(cfa, -(int32_t)words * ARCH_WORD_SIZE))
		     : value_nothing;
}

/* Whether a value was read from under the CFA, with so many vectors in between. */
static bool is_saved(struct value value, struct value cfa, int vectors)
{
	return value.is_loaded && value.symbol == cfa.symbol &&
	       cfa.vectors - value.vectors == vectors;
}

/* The rule at the machine's start, given the one that holds where it is now. */
static bool work_back(const struct frame_state *frame, const struct unwind_rule *now,
		      struct unwind_rule *out)
{
	struct value cfa = value_add(frame->registers[now->cfa_register], now->cfa_offset);
	struct value link = now->flags & RULE_RETURN_IN_REGISTER
				    ? frame->registers[now->return_register]
				    : load_slot(frame, cfa, now->aarch64.return_words);
	int slot_vectors = link.is_loaded ? cfa.vectors - link.vectors : 0;
	unsigned slot_count = cfa.vectors || slot_vectors ? 1 : AARCH64_SLOT_COUNT;
	if (!is_from_register(cfa) || cfa.vectors < 0 || slot_vectors < 0)
		return false;

	*out = (struct unwind_rule){.cfa_register = cfa.symbol, .cfa_offset = cfa.offset};
	for (unsigned i = 0; i < COUNT_OF(aarch64_preserved); i++) {
		unsigned reg = aarch64_preserved[i];
		struct value value = now->kept >> reg & 1 ? frame->registers[reg]
				     : i < AARCH64_SLOT_COUNT
					     ? load_slot(frame, cfa, now->aarch64.words[i])
					     : value_nothing;

		if (value_equal(value, value_at_start(reg)))
			out->kept |= 1U << reg;
		else if (i < slot_count && is_saved(value, cfa, slot_vectors))
			rule_save(ARCH_AARCH64, out, i, (int64_t)value.offset - cfa.offset);
	}
	if (slot_count < AARCH64_SLOT_COUNT) {
		out->kind = RULE_SCALED;
		out->aarch64.cfa_vectors = cfa.vectors;
		out->aarch64.slot_vectors = slot_vectors;
	}
	if (is_from_register(link))
		return value_equal(link, value_at_start(link.symbol)) &&
		       rule_return_in(out, link.symbol);
	return is_saved(link, cfa, slot_vectors) &&
	       rule_save_return(ARCH_AARCH64, out, (int64_t)link.offset - cfa.offset);
}

struct onward_search {
	const struct code_place *place;
	const struct call_rules *calls; // or NULL
	struct unwind_rule found;
	bool has_returned, has_met_row;
};

/* A jump through a register ends a switch as well as a tail call. Linkers' stubs, and only they,
 * compute the target in x16 or x17 from a page's address. */
static bool is_tail_call(const struct code_reader *code, uint64_t addr)
{
	for (uint64_t back = 2; back <= 4; back++)
		if (word_begins_stub(word_at(code, addr - back * AARCH64_INSTRUCTION_SIZE)) &&
		    word_rn(word_at(code, addr - AARCH64_INSTRUCTION_SIZE)) == 16)
			return true;
	return aarch64_follows_release(code, addr);
}

/* The rule at an instruction where it is known. */
static bool find_known_rule(const struct onward_search *search, const struct path *path,
			    const struct instruction *instruction, struct unwind_rule *out)
{
	const struct code_place *place = search->place;
	const struct call_rules *calls = search->calls;

	*out = arch_aarch64.at_entry;
	if (calls && (path->addr < place->function_start || path->addr >= place->function_end)) {
		calls->find(calls->context, path->addr, out);
		return true;
	}
	if (instruction->operation == OPERATION_CALL)
		return calls && calls->find(calls->context, path->addr, out);
	if (instruction->operation == OPERATION_RETURN)
		return rule_return_in(out, instruction->from);
	return instruction->operation == OPERATION_DISPATCH &&
	       is_tail_call(place->code, path->addr);
}

static bool visit_onward(void *context, const struct path *path,
			 const struct instruction *instruction)
{
	struct onward_search *search = context;
	struct unwind_rule known;

	// Paths come in the order of their calls, and tables make those with a call needless.
	if (search->calls && path->frame.call_count)
		return true;
	if (!find_known_rule(search, path, instruction, &known))
		return false;
	search->has_met_row |= known.kind == RULE_ROW;
	search->has_returned =
		known.kind == RULE_OFFSETS && work_back(&path->frame, &known, &search->found);
	return search->has_returned;
}

static bool search_onward(struct analyzer *analyzer, unsigned flags, struct onward_search *search)
{
	const struct code_place *place = search->place;

	flags |= place->is_return ? EXPLORE_AFTER_CALL : 0;
	flags |= place->is_generated ? 0 : EXPLORE_TRUST_CALLS;
	return !(place->is_return && place->pc == place->function_end) &&
	       analyzer_explore(analyzer, place, place->pc, flags, visit_onward, search) &&
	       search->has_returned;
}

static struct unwind_rule as_guess(struct unwind_rule rule)
{
	if (rule.kind == RULE_SCALED)
		return rule_end(STACK_CUT_NO_TABLES);
	rule.kind = RULE_GUESS;
	rule.flags |= RULE_HAS_GUESS;
	return rule;
}

struct unwind_rule aarch64_guess_rule(struct analyzer *analyzer, const struct code_place *place)
{
	struct onward_search onward = {.place = place};
	struct place_search search = {.place = place};
	struct unwind_rule rule;

	if (place->function_start && place->function_start == place->program_entry)
		return rule_end(STACK_COMPLETE);
	if (search_onward(analyzer, 0, &onward))
		return as_guess(onward.found);

	bool is_reached = analyzer_find_place(analyzer, place->function_start, &search);
	if (is_reached && analyzer_rule_at(place, &search.frame, &rule))
		return rule;
	if (!place->function_start && analyzer_find_place(analyzer, place->program_entry, &search))
		return rule_end(STACK_COMPLETE);
	if (!place->is_generated && search_onward(analyzer, EXPLORE_CASES, &onward))
		return as_guess(onward.found);

	// A function that has made no call may have no frame record, and its caller would be
	// skipped. What a JIT compiler writes without a way to a return is an interpreter or a
	// loop.
	bool has_record = is_reached ? frame_state_has_frame_pointer(&search.frame)
				     : place->is_return || place->is_generated;
	return (struct unwind_rule){.kind = RULE_GUESS,
				    .flags = RULE_DOUBTFUL |
					     (has_record ? RULE_OR_FRAME_POINTER : 0)};
}

/* For when no way leads on to a call or a return. */
static struct unwind_rule check_from_start(struct analyzer *analyzer,
					   const struct code_place *place, struct unwind_rule rule,
					   const struct call_rules *calls)
{
	struct unwind_rule at_start = arch_aarch64.at_entry, found;
	struct frame_state frame;

	calls->find(calls->context, place->function_start, &at_start);
	if (at_start.kind == RULE_OFFSETS && rule_has_cfa_of(&at_start, &arch_aarch64.at_entry) &&
	    analyzer_reach(analyzer, place, &frame)) {
		if (analyzer_rule_at(place, &frame, &found)) {
			found.kind = RULE_OFFSETS;
			return found;
		}
		if (rule.cfa_register == ARCH_SP)
			return rule_end(STACK_CUT_SWITCHING);
	}
	return aarch64_follows_release(place->code, place->pc) && rule.cfa_register == ARCH_SP
		       ? rule_end(STACK_CUT_BAD_TABLES)
		       : rule;
}

/* clang before 15 describes no epilogue, and a prologue only once it is over. Much assembly
 * describes nothing. And where a row is more than offsets it is often wrong even at calls, as for
 * GCC 12's frames with SVE vectors and for the lazy binder of glibc 2.36. */
struct unwind_rule aarch64_check_rule(struct analyzer *analyzer, const struct code_place *place,
				      struct unwind_rule rule, const struct call_rules *calls)
{
	struct onward_search to_call = {.place = place, .calls = calls},
			     to_return = {.place = place};
	bool is_row = rule.kind == RULE_ROW && !(rule.flags & RULE_CALLER_INTERRUPTED);
	bool is_link_gone = place->is_return && rule.flags & RULE_RETURN_IN_REGISTER &&
			    rule.return_register == AARCH64_LR;
	bool may_lag = rule.kind == RULE_OFFSETS && !place->is_return &&
		       (rule.cfa_register == ARCH_SP || rule.cfa_register == ARCH_FP) &&
		       !calls->are_exact(calls->context);

	if (may_lag && search_onward(analyzer, 0, &to_call))
		return to_call.found;
	if ((is_row || is_link_gone || to_call.has_met_row) &&
	    search_onward(analyzer, 0, &to_return))
		return to_return.found;
	return may_lag ? check_from_start(analyzer, place, rule, calls) : rule;
}

/* Go's frame record lies just under its frame, and the frame pointer is left alone by a function
 * that only borrows the system stack. */
struct unwind_rule aarch64_place_go_switch(struct analyzer *analyzer,
					   const struct code_place *place, struct unwind_rule rule)
{
	struct frame_state frame;

	if (!analyzer_reach(analyzer, place, &frame))
		return rule_end(STACK_CUT_SWITCHING);

	bool has_moved = !value_is_near(frame.registers[ARCH_SP], ARCH_SP);
	unsigned base = has_moved ? ARCH_FP : ARCH_SP;
	if (has_moved && rule.flags & RULE_PARKS_GOROUTINE)
		return rule;
	if (!value_is_near(frame.registers[base], ARCH_SP) ||
	    __builtin_sub_overflow(0, frame.registers[base].offset, &rule.cfa_offset))
		return rule_end(STACK_CUT_SWITCHING);
	rule.kind = RULE_GO;
	rule.cfa_register = base;
	return rule;
}

struct frame_size aarch64_frame_size(struct analyzer *analyzer, const struct code_place *place)
{
	return analyzer_frame_size(analyzer, place, FRAME_SIZE_UNKNOWN);
}

/* Of libgcc's calls, the last but one writes the handler's registers. The last is a hook for
 * debuggers. The return then adds the way to the handler's frame to sp, where others add 0. */
static bool visit_for_handler(void *context, const struct path *path,
			      const struct instruction *instruction)
{
	bool *is_installing = context;

	if (path->frame.call_count > 1)
		return true;
	*is_installing = (instruction->operation == OPERATION_RETURN ||
			  instruction->operation == OPERATION_DISPATCH) &&
			 !is_from_register(path->frame.registers[ARCH_SP]);
	return *is_installing;
}

bool aarch64_is_installing_handler(struct analyzer *analyzer, const struct code_place *place)
{
	bool is_installing = false;

	if (place->pc != place->function_end)
		analyzer_explore(analyzer, place, place->pc, 0, visit_for_handler, &is_installing);
	return is_installing;
}
