#include "unwind/row.h"

_Static_assert(ARCH_REGISTER_COUNT <= CFI_COLUMNS, "a row holds every register");

bool unwind_row_find(const struct cfi_fde *fde, uint64_t elf_addr, struct unwind_row *out)
{
	out->return_register = fde->cie.return_register;
	out->is_signal_frame = fde->cie.is_signal_frame;
	return fde->cie.return_register < ARCH_REGISTER_COUNT &&
	       cfi_find_row(fde, elf_addr, &out->rules);
}

static bool has_plain_frame(const struct unwind_row *row)
{
	const struct cfi_rule *cfa = &row->rules.cfa;
	const struct cfi_rule *return_address = &row->rules.columns[row->return_register];

	return !row->is_signal_frame && cfa->kind == CFI_REGISTER && cfa->reg < ARCH_PC &&
	       return_address->kind == CFI_AT_OFFSET && return_address->offset == -ARCH_WORD_SIZE &&
	       row->rules.columns[ARCH_SP].kind == CFI_UNSPECIFIED;
}

bool row_delivers_exceptions(const struct unwind_row *row)
{
	return row->rules.columns[ARCH_EXCEPTION_REGISTER_1].kind == CFI_AT_OFFSET &&
	       row->rules.columns[ARCH_EXCEPTION_REGISTER_2].kind == CFI_AT_OFFSET;
}

bool row_describes_saved_context(const struct unwind_row *row)
{
	const struct cfi_rule *cfa = &row->rules.cfa;

	return !row->is_signal_frame && row->rules.columns[ARCH_SP].kind != CFI_UNSPECIFIED &&
	       cfa->kind == CFI_REGISTER && cfa->reg != ARCH_SP &&
	       !(ARCH_PRESERVED_MASK >> cfa->reg & 1);
}

struct unwind_rule rule_from_row(const struct unwind_row *row)
{
	const struct unwind_rule whole_row = {
		.kind = RULE_ROW,
		.flags = row->is_signal_frame ? RULE_CALLER_INTERRUPTED | RULE_NOT_CALLING : 0,
	};

	if (row->rules.columns[row->return_register].kind == CFI_UNDEFINED)
		return rule_end(STACK_COMPLETE);
	if (!has_plain_frame(row))
		return whole_row;

	struct unwind_rule rule = {
		.cfa_register = row->rules.cfa.reg,
		.cfa_offset = row->rules.cfa.offset,
	};
	for (unsigned i = 0; i < ARCH_PRESERVED_COUNT; i++) {
		const struct cfi_rule *column = &row->rules.columns[arch_preserved[i]];

		if (column->kind == CFI_UNSPECIFIED || column->kind == CFI_SAME_VALUE)
			rule.kept |= 1U << arch_preserved[i];
		else if (column->kind != CFI_AT_OFFSET || !rule_save(&rule, i, column->offset))
			return whole_row;
	}
	return rule;
}

struct unwind_rule rule_from_fde(const struct cfi_fde *fde, uint64_t elf_addr)
{
	struct unwind_row row;
	return unwind_row_find(fde, elf_addr, &row) ? rule_from_row(&row)
						    : rule_end(STACK_CUT_BAD_TABLES);
}
