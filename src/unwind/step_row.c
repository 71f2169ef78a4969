/* The general steps, which can restore any register from anywhere. */
#include "dwarf/cfi_expression.h"
#include "unwind/walk.h"

#define RED_ZONE 128

static bool environment_register(void *context, uint64_t number, uint64_t *out)
{
	struct walk *walk = context;
	return walk_register(walk, walk->arch->from_dwarf(number), out);
}

static bool environment_word(void *walk, uint64_t runtime_addr, uint64_t *out)
{
	return walk_read(walk, runtime_addr, out);
}

/* The value or address that a rule gives. `cfa` is NULL for the rule that defines it. */
static bool evaluate(struct walk *walk, const struct cfi_rule *rule, const uint64_t *cfa,
		     uint64_t *out)
{
	const struct cfi_environment environment = {environment_register, environment_word, walk};

	walk->end = STACK_CUT_BAD_TABLES; // unless a register or a read gives a better reason
	switch (rule->kind) {
	case CFI_REGISTER:
		if (!walk_register(walk, rule->reg, out))
			return false;
		*out += rule->offset;
		return true;
	case CFI_AT_OFFSET:
	case CFI_VALUE_OFFSET:
		*out = (cfa ? *cfa : 0) + rule->offset;
		return true;
	case CFI_AT_EXPRESSION:
	case CFI_VALUE_EXPRESSION:
		return cfi_evaluate(rule, &environment, cfa, out);
	default:
		return false;
	}
}

static bool gives_address(const struct cfi_rule *rule)
{
	return rule->kind == CFI_AT_OFFSET || rule->kind == CFI_AT_EXPRESSION;
}

static bool find_value(struct walk *walk, const struct cfi_rule *rule, uint64_t cfa, uint64_t *out)
{
	return evaluate(walk, rule, &cfa, out) &&
	       (!gives_address(rule) || walk_read(walk, *out, out));
}

/* At the end of a function that realigned its stack, GCC's tables still locate
 * the saved registers by a frame pointer that has already been popped. */
static bool is_stale_slot(const struct walk *walk, const struct unwind_row *row,
			  const struct cfi_rule *rule, uint64_t cfa, uint64_t slot)
{
	return rule->kind == CFI_AT_EXPRESSION && row->rules.cfa.kind == CFI_REGISTER &&
	       row->rules.cfa.reg != ARCH_FP && walk->is_interrupted && !row->is_signal_frame &&
	       (slot >= cfa || slot < walk->sp - RED_ZONE);
}

static void restore_registers(struct walk *walk, const struct unwind_row *row, uint64_t cfa)
{
	const struct arch *arch = walk->arch;
	struct walk_registers caller = walk->registers;
	uint64_t kept = arch->preserved_mask | rule_scratch_kept(arch->id);

	for (unsigned number = 0; number < arch->register_count; number++) {
		const struct cfi_rule *rule = &row->rules.columns[number];
		uint64_t bit = REGISTER_BIT(number);
		uint64_t found;

		if (number == ARCH_PC || rule->kind == CFI_SAME_VALUE ||
		    (rule->kind == CFI_UNSPECIFIED && (bit & kept)))
			continue;
		if (!evaluate(walk, rule, &cfa, &found)) {
			caller.known &= ~bit;
		} else if (!is_stale_slot(walk, row, rule, cfa, found)) {
			caller.value[number] = found;
			caller.known |= bit;
			caller.saved =
				gives_address(rule) ? caller.saved | bit : caller.saved & ~bit;
		}
	}
	// What the call overwrote there is not saved anywhere.
	if (arch_has_link_register(arch) && !row->is_signal_frame)
		caller.known &= ~REGISTER_BIT(arch->link_register);
	walk->registers = caller;
}

static bool find_return_address(struct walk *walk, const struct unwind_row *row, uint64_t cfa,
				uint64_t *out)
{
	const struct cfi_rule *rule = &row->rules.columns[row->return_register];

	if (cfi_rule_is_unchanged(rule) && row->return_register != ARCH_PC)
		return walk_register(walk, row->return_register, out);
	return find_value(walk, rule, cfa, out);
}

bool walk_step_by_row(struct walk *walk)
{
	struct unwind_row row;
	if (!walk->source->find_row(walk->source->context, walk_lookup_addr(walk), &row))
		return walk_stop(walk, STACK_CUT_BAD_TABLES);

	uint64_t cfa, pc;
	if (!evaluate(walk, &row.rules.cfa, NULL, &cfa) ||
	    !find_return_address(walk, &row, cfa, &pc))
		return false;

	uint64_t sp = cfa;
	const struct cfi_rule *sp_rule = &row.rules.columns[ARCH_SP];
	if (!cfi_rule_is_unchanged(sp_rule) && !find_value(walk, sp_rule, cfa, &sp))
		return false;

	restore_registers(walk, &row, cfa);
	walk->pc = walk_strip(walk, walk->arch->id, pc);
	walk->sp = sp;
	walk->is_interrupted = false;
	walk->origin = FRAME_TABLES;
	return true;
}

bool walk_step_by_scaled_offsets(struct walk *walk, const struct unwind_rule *rule)
{
	enum { LONGEST_VECTOR = 32 };
	const struct aarch64_slots *slots = &rule->aarch64;
	struct unwind_rule plain = *rule;
	uint64_t words = walk->sampled->value[AARCH64_VG];

	if (!words)
		return walk_stop(walk, STACK_CUT_NO_REGISTER);

	uint16_t fp_words = slots->frame_pointer_words;
	uint64_t gap = slots->slot_vectors * words;
	if (words > LONGEST_VECTOR || MAX(slots->return_words, fp_words) + gap > UINT16_MAX ||
	    __builtin_add_overflow(rule->cfa_offset, slots->cfa_vectors * words * ARCH_WORD_SIZE,
				   &plain.cfa_offset))
		return walk_stop(walk, STACK_CUT_BAD_TABLES);
	plain.aarch64 = (struct aarch64_slots){.return_words = slots->return_words + gap,
					       .words = {fp_words ? fp_words + gap : 0}};
	if (walk->sampled->known >> AARCH64_VG & 1)
		return walk_follow_offsets(walk, &plain);
	plain.flags |= RULE_DOUBTFUL;
	return walk_try_offsets(walk, &plain, FRAME_INSTRUCTIONS);
}

static uint64_t signal_slot(const struct walk *walk, unsigned number)
{
	return walk->sp + walk->arch->signal_slots[number] * ARCH_WORD_SIZE;
}

bool walk_step_over_signal(struct walk *walk)
{
	uint64_t pc, sp;
	if (!walk_read(walk, signal_slot(walk, ARCH_PC), &pc) ||
	    !walk_read(walk, signal_slot(walk, ARCH_SP), &sp))
		return false;

	for (unsigned number = 0; number < walk->arch->register_count; number++) {
		if (!walk->arch->signal_slots[number])
			continue;
		walk->registers.value[number] = signal_slot(walk, number);
		walk->registers.known |= REGISTER_BIT(number);
		walk->registers.saved |= REGISTER_BIT(number);
	}
	walk->pc = pc;
	walk->sp = sp;
	return true;
}
