#include "dwarf/cfi_row.h"

#include "dwarf/cfi_entry.h"

#define MAX_REMEMBERED 8

/* DW_CFA_*. The last three hold an operand in their low six bits. */
enum opcode {
	OP_NOP,
	OP_SET_LOC,
	OP_ADVANCE_LOC1,
	OP_ADVANCE_LOC2,
	OP_ADVANCE_LOC4,
	OP_OFFSET_EXTENDED,
	OP_RESTORE_EXTENDED,
	OP_UNDEFINED,
	OP_SAME_VALUE,
	OP_REGISTER,
	OP_REMEMBER_STATE,
	OP_RESTORE_STATE,
	OP_DEF_CFA,
	OP_DEF_CFA_REGISTER,
	OP_DEF_CFA_OFFSET,
	OP_DEF_CFA_EXPRESSION,
	OP_EXPRESSION,
	OP_OFFSET_EXTENDED_SF,
	OP_DEF_CFA_SF,
	OP_DEF_CFA_OFFSET_SF,
	OP_VAL_OFFSET,
	OP_VAL_OFFSET_SF,
	OP_VAL_EXPRESSION,
	OP_NEGATE_RA_STATE_WITH_PC = 0x2c,
	OP_NEGATE_RA_STATE,
	OP_GNU_ARGS_SIZE,
	OP_GNU_NEGATIVE_OFFSET_EXTENDED,
	OP_ADVANCE_LOC = 0x40,
	OP_OFFSET = 0x80,
	OP_RESTORE = 0xc0,
};

struct row_machine {
	const struct cfi_fde *fde;
	struct cursor code;
	uint64_t location;
	struct cfi_row *row;
	const struct cfi_row *initial;
	unsigned remembered_count;
	struct cfi_row *remembered;
	bool has_restored;
};

static int32_t narrow(struct row_machine *m, uint64_t offset)
{
	if ((int64_t)offset != (int32_t)offset)
		cursor_fail(&m->code);
	return (int32_t)offset;
}

static int32_t read_factored(struct row_machine *m, bool is_signed)
{
	uint64_t factor = is_signed ? (uint64_t)cursor_sleb(&m->code) : cursor_uleb(&m->code);
	return narrow(m, factor * m->fde->cie.data_alignment);
}

static uint8_t read_register(struct row_machine *m)
{
	uint64_t number = cursor_uleb(&m->code);
	return MIN(number, CFI_COLUMNS);
}

static void read_expression(struct row_machine *m, enum cfi_rule_kind kind, struct cfi_rule *rule)
{
	struct bytes code = cursor_bytes(&m->code, cursor_uleb(&m->code));
	if (code.size > UINT16_MAX)
		cursor_fail(&m->code);
	rule->kind = kind;
	rule->expression = code.data;
	rule->expression_size = code.size;
}

/* Carries out an instruction that gives one register a new rule. */
static void set_column(struct row_machine *m, enum opcode opcode, uint8_t column)
{
	struct cfi_rule rule = {.kind = CFI_AT_OFFSET};

	switch (opcode) {
	case OP_OFFSET_EXTENDED:
	case OP_OFFSET_EXTENDED_SF:
		rule.offset = read_factored(m, opcode == OP_OFFSET_EXTENDED_SF);
		break;
	case OP_GNU_NEGATIVE_OFFSET_EXTENDED:
		rule.offset = narrow(m, -(int64_t)read_factored(m, false));
		break;
	case OP_VAL_OFFSET:
	case OP_VAL_OFFSET_SF:
		rule.kind = CFI_VALUE_OFFSET;
		rule.offset = read_factored(m, opcode == OP_VAL_OFFSET_SF);
		break;
	case OP_RESTORE_EXTENDED:
		if (column < CFI_COLUMNS)
			rule = m->initial->columns[column];
		m->has_restored = true;
		break;
	case OP_UNDEFINED:
		rule.kind = CFI_UNDEFINED;
		break;
	case OP_SAME_VALUE:
		rule.kind = CFI_SAME_VALUE;
		break;
	case OP_REGISTER:
		rule.kind = CFI_REGISTER;
		rule.reg = read_register(m);
		break;
	case OP_EXPRESSION:
		read_expression(m, CFI_AT_EXPRESSION, &rule);
		break;
	case OP_VAL_EXPRESSION:
		read_expression(m, CFI_VALUE_EXPRESSION, &rule);
		break;
	default:
		cursor_fail(&m->code);
	}
	if (column < CFI_COLUMNS)
		m->row->columns[column] = rule;
}

/* The register and offset outlast an expression, as in libgcc: OpenSSL's assembly relies on it. */
static void set_cfa(struct row_machine *m, enum opcode opcode)
{
	struct cfi_rule *cfa = &m->row->cfa;

	if (opcode == OP_DEF_CFA || opcode == OP_DEF_CFA_SF || opcode == OP_DEF_CFA_REGISTER) {
		cfa->kind = CFI_REGISTER;
		cfa->reg = read_register(m);
	}
	if (opcode == OP_DEF_CFA || opcode == OP_DEF_CFA_OFFSET)
		cfa->offset = narrow(m, cursor_uleb(&m->code));
	else if (opcode == OP_DEF_CFA_SF || opcode == OP_DEF_CFA_OFFSET_SF)
		cfa->offset = read_factored(m, true);
	else if (opcode == OP_DEF_CFA_EXPRESSION)
		read_expression(m, CFI_VALUE_EXPRESSION, cfa);
}

static void advance(struct row_machine *m, uint64_t steps)
{
	m->location += steps * m->fde->cie.code_alignment;
}

static void execute_extended(struct row_machine *m, enum opcode opcode)
{
	const struct cfi_fde *fde = m->fde;

	switch (opcode) {
	case OP_NOP:
	case OP_NEGATE_RA_STATE: // every return address is stripped, whether it is signed or not
	case OP_NEGATE_RA_STATE_WITH_PC:
		break;
	case OP_SET_LOC:
		m->location = cfi_read_pointer(&m->code, fde->cie.pointer_encoding,
					       fde->cie.address_size, fde->program_addr);
		break;
	case OP_ADVANCE_LOC1:
	case OP_ADVANCE_LOC2:
	case OP_ADVANCE_LOC4:
		advance(m, cursor_le(&m->code, 1U << (opcode - OP_ADVANCE_LOC1)));
		break;
	case OP_REMEMBER_STATE:
		if (m->remembered_count == MAX_REMEMBERED)
			cursor_fail(&m->code);
		else
			m->remembered[m->remembered_count++] = *m->row;
		break;
	case OP_RESTORE_STATE:
		if (m->remembered_count == 0)
			cursor_fail(&m->code);
		else
			*m->row = m->remembered[--m->remembered_count];
		break;
	case OP_DEF_CFA:
	case OP_DEF_CFA_SF:
	case OP_DEF_CFA_REGISTER:
	case OP_DEF_CFA_OFFSET:
	case OP_DEF_CFA_OFFSET_SF:
	case OP_DEF_CFA_EXPRESSION:
		set_cfa(m, opcode);
		break;
	case OP_GNU_ARGS_SIZE:
		cursor_uleb(&m->code);
		break;
	default:
		set_column(m, opcode, read_register(m));
	}
}

static bool run(struct row_machine *m, struct bytes program, uint64_t elf_addr)
{
	m->code = cursor_over(program);
	while (cursor_left(&m->code) && m->location <= elf_addr) {
		uint8_t byte = cursor_u8(&m->code);
		uint8_t operand = byte & 0x3f;

		switch (byte - operand) {
		case OP_ADVANCE_LOC:
			advance(m, operand);
			break;
		case OP_OFFSET:
			set_column(m, OP_OFFSET_EXTENDED, operand);
			break;
		case OP_RESTORE:
			set_column(m, OP_RESTORE_EXTENDED, operand);
			break;
		default:
			execute_extended(m, byte);
		}
	}
	return !m->code.failed;
}

static bool run_entry(const struct cfi_fde *fde, uint64_t elf_addr, struct cfi_row *out,
		      bool *has_restored)
{
	struct cfi_row remembered[MAX_REMEMBERED];
	struct cfi_row initial = {0};
	struct row_machine m = {
		.fde = fde,
		.location = fde->start,
		.row = &initial,
		.initial = &initial,
		.remembered = remembered,
	};

	if (!run(&m, fde->cie.program, elf_addr))
		return false;
	*out = initial;
	m.row = out;
	bool is_sound = run(&m, fde->program, elf_addr);
	*has_restored = m.has_restored;
	return is_sound;
}

bool cfi_find_row(const struct cfi_fde *fde, uint64_t elf_addr, struct cfi_row *out)
{
	return run_entry(fde, elf_addr, out, &(bool){false});
}

bool cfi_describes_epilogue(const struct cfi_fde *fde)
{
	struct cfi_row last;
	bool has_restored;
	return run_entry(fde, fde->end, &last, &has_restored) && has_restored;
}
