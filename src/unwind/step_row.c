/* The general steps, which can restore any register from anywhere. */
#include "dwarf/cfi_expression.h"
#include "unwind/walk.h"

#define RED_ZONE 128

static bool environment_register(void *walk, uint64_t number, uint64_t *out)
{
	return walk_register(walk, number, out);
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

static bool is_unchanged(const struct cfi_rule *rule)
{
	return rule->kind == CFI_UNSPECIFIED || rule->kind == CFI_SAME_VALUE;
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
	struct walk_registers caller = walk->registers;

	for (unsigned number = 0; number < ARCH_PC; number++) {
		const struct cfi_rule *rule = &row->rules.columns[number];
		uint32_t bit = 1U << number;
		uint64_t found;

		if (rule->kind == CFI_SAME_VALUE ||
		    (rule->kind == CFI_UNSPECIFIED && (bit & ARCH_PRESERVED_MASK)))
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
	walk->registers = caller;
}

static bool find_return_address(struct walk *walk, const struct unwind_row *row, uint64_t cfa,
				uint64_t *out)
{
	const struct cfi_rule *rule = &row->rules.columns[row->return_register];

	if (is_unchanged(rule) && row->return_register != ARCH_PC)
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
	if (!is_unchanged(sp_rule) && !find_value(walk, sp_rule, cfa, &sp))
		return false;

	restore_registers(walk, &row, cfa);
	walk->pc = pc;
	walk->sp = sp;
	walk->is_interrupted = false;
	walk->origin = FRAME_TABLES;
	return true;
}

static uint64_t signal_slot(const struct walk *walk, unsigned number)
{
	return walk->sp + arch_signal_slots[number] * ARCH_WORD_SIZE;
}

bool walk_step_over_signal(struct walk *walk)
{
	uint64_t pc, sp;
	if (!walk_read(walk, signal_slot(walk, ARCH_PC), &pc) ||
	    !walk_read(walk, signal_slot(walk, ARCH_SP), &sp))
		return false;

	for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++)
		walk->registers.value[number] = signal_slot(walk, number);
	walk->registers.known = walk->registers.saved = UNWIND_ALL_REGISTERS;
	walk->pc = pc;
	walk->sp = sp;
	return true;
}
