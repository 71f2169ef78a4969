#include "unwind/row.h"

_Static_assert(ARCH_REGISTER_COUNT <= CFI_COLUMNS, "a row holds every register");

static struct cfi_rule renumber(const struct arch *arch, struct cfi_rule rule)
{
	rule.reg = arch->from_dwarf(rule.reg);
	return rule;
}

static void renumber_row(const struct arch *arch, struct cfi_row *row)
{
	struct cfi_row renumbered = {.cfa = renumber(arch, row->cfa)};

	for (unsigned column = 0; column < CFI_COLUMNS; column++)
		if (row->columns[column].kind && arch->from_dwarf(column) < ARCH_REGISTER_COUNT)
			renumbered.columns[arch->from_dwarf(column)] =
				renumber(arch, row->columns[column]);
	*row = renumbered;
}

bool unwind_row_find(const struct arch *arch, const struct cfi_fde *fde, uint64_t elf_addr,
		     struct unwind_row *out)
{
	out->arch = arch;
	out->return_register = arch->from_dwarf(fde->cie.return_register);
	out->is_signal_frame = fde->cie.is_signal_frame;
	if (out->return_register == ARCH_REGISTER_COUNT ||
	    !cfi_find_row(fde, elf_addr, &out->rules))
		return false;
	if (arch->id != ARCH_X86_64) // whose numbers are ours
		renumber_row(arch, &out->rules);
	return true;
}

static bool is_general(const struct arch *arch, unsigned number)
{
	return number < arch->register_count && number != ARCH_PC;
}

static bool has_plain_frame(const struct unwind_row *row)
{
	const struct cfi_rule *cfa = &row->rules.cfa;

	return !row->is_signal_frame && cfa->kind == CFI_REGISTER &&
	       is_general(row->arch, cfa->reg) &&
	       row->rules.columns[ARCH_SP].kind == CFI_UNSPECIFIED;
}

static bool place_return_address(const struct unwind_row *row, struct unwind_rule *rule)
{
	const struct cfi_rule *column = &row->rules.columns[row->return_register];
	unsigned holder = column->kind == CFI_REGISTER ? column->reg : row->return_register;

	if (column->kind == CFI_AT_OFFSET)
		return rule_save_return(row->arch->id, rule, column->offset);
	return arch_has_link_register(row->arch) && is_general(row->arch, holder) &&
	       (column->kind == CFI_REGISTER || cfi_rule_is_unchanged(column)) &&
	       rule_return_in(rule, holder);
}

bool row_delivers_exceptions(const struct unwind_row *row)
{
	return row->rules.columns[row->arch->exception_registers[0]].kind == CFI_AT_OFFSET &&
	       row->rules.columns[row->arch->exception_registers[1]].kind == CFI_AT_OFFSET;
}

bool row_describes_saved_context(const struct unwind_row *row)
{
	const struct cfi_rule *cfa = &row->rules.cfa;
	// On AArch64, glibc does not say where the stack pointer is, and goes by the argument.
	bool is_no_frame = row->rules.columns[ARCH_SP].kind != CFI_UNSPECIFIED ||
			   (row->arch->id == ARCH_AARCH64 && cfa->reg == AARCH64_X(0));

	return !row->is_signal_frame && is_no_frame && cfa->kind == CFI_REGISTER &&
	       cfa->reg != ARCH_SP && !(row->arch->preserved_mask & REGISTER_BIT(cfa->reg));
}

struct unwind_rule rule_from_row(const struct unwind_row *row)
{
	const struct unwind_rule whole_row = {
		.kind = RULE_ROW,
		.flags = row->is_signal_frame ? RULE_CALLER_INTERRUPTED | RULE_NOT_CALLING : 0,
	};

	if (row->rules.columns[row->return_register].kind == CFI_UNDEFINED)
		return rule_end(STACK_COMPLETE);

	const struct arch *arch = row->arch;
	struct unwind_rule rule = {
		.cfa_register = row->rules.cfa.reg,
		.cfa_offset = row->rules.cfa.offset,
	};
	if (!has_plain_frame(row) || !place_return_address(row, &rule))
		return whole_row;
	for (unsigned i = 0; i < arch->preserved_count; i++) {
		const struct cfi_rule *column = &row->rules.columns[arch->preserved[i]];

		if (cfi_rule_is_unchanged(column))
			rule.kept |= 1U << arch->preserved[i];
		else if (column->kind != CFI_AT_OFFSET ||
			 (i < arch->slot_count && !rule_save(arch->id, &rule, i, column->offset)))
			return whole_row;
	}
	return rule;
}

struct unwind_rule rule_from_fde(const struct arch *arch, const struct cfi_fde *fde,
				 uint64_t elf_addr)
{
	struct unwind_row row;
	return unwind_row_find(arch, fde, elf_addr, &row) ? rule_from_row(&row)
							  : rule_end(STACK_CUT_BAD_TABLES);
}
