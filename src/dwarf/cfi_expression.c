#include "dwarf/cfi_expression.h"

#include "base/io/cursor.h"

#define MAX_DEPTH 32
#define MAX_STEPS 1000

/* DW_OP_* */
enum opcode {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08,
	OP_CONST8S = 0x0f,
	OP_CONSTU,
	OP_CONSTS,
	OP_DUP,
	OP_DROP,
	OP_OVER,
	OP_PICK,
	OP_SWAP,
	OP_ROT,
	OP_ABS = 0x19,
	OP_AND,
	OP_DIV,
	OP_MINUS,
	OP_MOD,
	OP_MUL,
	OP_NEG,
	OP_NOT,
	OP_OR,
	OP_PLUS,
	OP_PLUS_UCONST,
	OP_SHL,
	OP_SHR,
	OP_SHRA,
	OP_XOR,
	OP_BRA,
	OP_EQ,
	OP_GE,
	OP_GT,
	OP_LE,
	OP_LT,
	OP_NE,
	OP_SKIP,
	OP_LIT0,
	OP_LIT31 = 0x4f,
	OP_BREG0 = 0x70,
	OP_BREG31 = 0x8f,
	OP_BREGX = 0x92,
	OP_DEREF_SIZE = 0x94,
	OP_NOP = 0x96,
};

/* Any fault fails the cursor, which ends the run. */
struct stack_machine {
	const struct cfi_environment *environment;
	struct cursor code;
	unsigned depth;
	uint64_t stack[MAX_DEPTH];
};

static uint64_t fail(struct stack_machine *m)
{
	cursor_fail(&m->code);
	return 0;
}

static void push(struct stack_machine *m, uint64_t value)
{
	if (m->depth == MAX_DEPTH)
		fail(m);
	else
		m->stack[m->depth++] = value;
}

static uint64_t pop(struct stack_machine *m)
{
	return m->depth ? m->stack[--m->depth] : fail(m);
}

static uint64_t peek(struct stack_machine *m, unsigned below_top)
{
	return below_top < m->depth ? m->stack[m->depth - 1 - below_top] : fail(m);
}

/* Moves the top value down, under the next `count`. */
static void sink(struct stack_machine *m, unsigned count)
{
	if (count >= m->depth) {
		fail(m);
		return;
	}
	uint64_t *bottom = &m->stack[m->depth - 1 - count];
	uint64_t top = bottom[count];
	memmove(bottom + 1, bottom, count * sizeof(*bottom));
	*bottom = top;
}

/* The opcodes come in pairs, unsigned and signed, for 1, 2, 4 and 8 bytes. */
static uint64_t read_constant(struct stack_machine *m, enum opcode opcode)
{
	unsigned size = 1U << ((opcode - OP_CONST1U) / 2);
	uint64_t value = cursor_le(&m->code, size);
	uint64_t sign = (uint64_t)(opcode & 1) << (8 * size - 1);
	return (value ^ sign) - sign;
}

static uint64_t offset_register(struct stack_machine *m, uint64_t number)
{
	uint64_t value;
	if (!m->environment->read_register(m->environment->context, number, &value))
		return fail(m);
	return value + cursor_sleb(&m->code);
}

static uint64_t dereference(struct stack_machine *m, unsigned size)
{
	uint64_t addr = pop(m), value;
	if (m->code.failed || size > 8 ||
	    !m->environment->read_word(m->environment->context, addr, &value))
		return fail(m);
	return size == 8 ? value : value & ((UINT64_C(1) << 8 * size) - 1);
}

static void jump(struct stack_machine *m, bool taken)
{
	int16_t distance = (int16_t)cursor_le16(&m->code);
	if (!taken || m->code.failed)
		return;
	if (distance < -(int64_t)cursor_offset(&m->code) ||
	    distance > (int64_t)cursor_left(&m->code))
		fail(m);
	else
		m->code.pos += distance;
}

static uint64_t combine(struct stack_machine *m, enum opcode opcode)
{
	uint64_t b = pop(m), a = pop(m);
	int64_t signed_a = (int64_t)a, signed_b = (int64_t)b;

	switch (opcode) {
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_PLUS:
		return a + b;
	case OP_MINUS:
		return a - b;
	case OP_MUL:
		return a * b;
	case OP_DIV:
		if (signed_b == -1) // the one division that can overflow
			return -a;
		return b ? (uint64_t)(signed_a / signed_b) : fail(m);
	case OP_MOD:
		return b ? a % b : fail(m);
	case OP_SHL:
		return b < 64 ? a << b : 0;
	case OP_SHR:
		return b < 64 ? a >> b : 0;
	case OP_SHRA:
		return signed_a >> MIN(b, 63);
	case OP_EQ:
		return a == b;
	case OP_NE:
		return a != b;
	case OP_GE:
		return signed_a >= signed_b;
	case OP_GT:
		return signed_a > signed_b;
	case OP_LE:
		return signed_a <= signed_b;
	case OP_LT:
		return signed_a < signed_b;
	default:
		return fail(m);
	}
}

/* For the operations that end by pushing one value. */
static uint64_t compute(struct stack_machine *m, uint8_t opcode)
{
	switch (opcode) {
	case OP_LIT0 ... OP_LIT31:
		return opcode - OP_LIT0;
	case OP_CONST1U ... OP_CONST8S:
		return read_constant(m, opcode);
	case OP_CONSTU:
	case OP_CONSTS:
		return cursor_leb(&m->code, opcode == OP_CONSTS);
	case OP_BREG0 ... OP_BREG31:
		return offset_register(m, opcode - OP_BREG0);
	case OP_BREGX:
		return offset_register(m, cursor_uleb(&m->code));
	case OP_DEREF:
		return dereference(m, 8);
	case OP_DEREF_SIZE:
		return dereference(m, cursor_u8(&m->code));
	case OP_DUP:
		return peek(m, 0);
	case OP_OVER:
		return peek(m, 1);
	case OP_PICK:
		return peek(m, cursor_u8(&m->code));
	case OP_ABS:
		return (int64_t)peek(m, 0) < 0 ? -pop(m) : pop(m);
	case OP_NEG:
		return -pop(m);
	case OP_NOT:
		return ~pop(m);
	case OP_PLUS_UCONST:
		return pop(m) + cursor_uleb(&m->code);
	default:
		return combine(m, opcode);
	}
}

static void execute(struct stack_machine *m, uint8_t opcode)
{
	if (opcode == OP_DROP)
		pop(m);
	else if (opcode == OP_SWAP || opcode == OP_ROT)
		sink(m, opcode == OP_SWAP ? 1 : 2);
	else if (opcode == OP_SKIP || opcode == OP_BRA)
		jump(m, opcode == OP_SKIP || pop(m) != 0);
	else if (opcode != OP_NOP)
		push(m, compute(m, opcode));
}

bool cfi_evaluate(const struct cfi_rule *rule, const struct cfi_environment *environment,
		  const uint64_t *cfa, uint64_t *out)
{
	struct stack_machine m;
	m.environment = environment;
	m.code = cursor_over((struct bytes){rule->expression, rule->expression_size});
	m.depth = 0;

	if (cfa)
		push(&m, *cfa);
	for (int steps = 0; cursor_left(&m.code); steps++) {
		if (steps == MAX_STEPS)
			return false;
		execute(&m, cursor_u8(&m.code));
	}
	*out = pop(&m);
	return !m.code.failed;
}
