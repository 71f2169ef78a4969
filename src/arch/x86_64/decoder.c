#include "arch/x86_64/decoder.h"

#ifdef HAVE_CAPSTONE

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "arch/capstone.h"
#include "arch/x86_64/abi.h"
#include "arch/x86_64/encoding.h"
#include "base/containers/hash.h"
#include "base/io/cursor.h"
#include "base/log.h"

#define MEMO_COUNT 65536

/* Each register by its DWARF number: all of it, then its parts. */
static const x86_reg register_names[ARCH_PC][5] = {
	{X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
	{X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
	{X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
	{X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
	{X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
	{X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
	{X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
	{X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
	{X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B},
	{X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B},
	{X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B},
	{X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B},
	{X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B},
	{X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B},
	{X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B},
	{X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B},
};

/* Checked against the bytes, so it is right for any process and any time. */
struct memo {
	struct instruction instruction;
	uint8_t bytes[LONGEST_INSTRUCTION];
};

struct decoder {
	csh handle;
	cs_insn *decoded;
	uint16_t register_bits[X86_REG_ENDING];
	struct memo memos[MEMO_COUNT];
};

// Capstone fills tables of its own on first use, without a lock.
static pthread_mutex_t capstone_lock = PTHREAD_MUTEX_INITIALIZER;

static struct decoder *with_register_bits(struct decoder *d)
{
	for (unsigned number = 0; number < ARCH_PC; number++)
		for (size_t part = 0; part < COUNT_OF(register_names[0]); part++)
			d->register_bits[register_names[number][part]] = 1U << number;
	return d;
}

struct decoder *decoder_new(void)
{
	if (capstone_missing()) {
		log_at(LOG_STEPS, "instructions will not be read: %s", capstone_missing());
		return NULL;
	}
	struct decoder *d = calloc(1, sizeof(*d));
	pthread_mutex_lock(&capstone_lock);
	bool is_open = d && capstone.cs_open(CS_ARCH_X86, CS_MODE_64, &d->handle) == CS_ERR_OK &&
		       capstone.cs_option(d->handle, CS_OPT_DETAIL, CS_OPT_ON) == CS_ERR_OK &&
		       (d->decoded = capstone.cs_malloc(d->handle));
	pthread_mutex_unlock(&capstone_lock);
	if (is_open)
		return with_register_bits(d);
	decoder_free(d);
	return NULL;
}

void decoder_free(struct decoder *decoder)
{
	if (!decoder)
		return;
	if (decoder->decoded)
		capstone.cs_free(decoder->decoded, 1);
	if (decoder->handle)
		capstone.cs_close(&decoder->handle);
	free(decoder);
}

static int8_t register_number(x86_reg name)
{
	int8_t number = ARCH_PC - 1;
	while (number != NO_REGISTER && register_names[number][0] != name)
		number--;
	return number;
}

static int8_t whole_register(const cs_x86_op *operand)
{
	return operand->type == X86_OP_REG ? register_number(operand->reg) : NO_REGISTER;
}

/* The register of an operand of the form [register + offset]. */
static int8_t base_register(const cs_x86_op *operand)
{
	if (operand->type != X86_OP_MEM || operand->mem.index != X86_REG_INVALID ||
	    operand->mem.segment != X86_REG_INVALID)
		return NO_REGISTER;
	return register_number(operand->mem.base);
}

static struct instruction transfer(enum operation operation, int8_t to, int8_t from, int64_t offset)
{
	if (to == NO_REGISTER || from == NO_REGISTER || offset != (int32_t)offset)
		return (struct instruction){.operation = OPERATION_OTHER};
	return (struct instruction){
		.operation = operation, .to = to, .from = from, .offset = offset};
}

static struct instruction reduce_move(const cs_x86_op *to, const cs_x86_op *from)
{
	if (to->type == X86_OP_MEM)
		return transfer(OPERATION_STORE, base_register(to), whole_register(from),
				to->mem.disp);
	if (from->type == X86_OP_MEM)
		return transfer(OPERATION_LOAD, whole_register(to), base_register(from),
				from->mem.disp);
	return transfer(OPERATION_COPY, whole_register(to), whole_register(from), 0);
}

static struct instruction reduce_arithmetic(unsigned id, int8_t to, const cs_x86_op *amount)
{
	if (amount->type != X86_OP_IMM)
		return (struct instruction){.operation = OPERATION_OTHER};
	if (id == X86_INS_AND)
		return (struct instruction){.operation = to == ARCH_SP ? OPERATION_ALIGN
								       : OPERATION_OTHER};

	int64_t value = (int32_t)amount->imm;
	return transfer(OPERATION_COPY, to, to, id == X86_INS_ADD ? value : -value);
}

static struct instruction reduce_jump(const cs_insn *decoded)
{
	const cs_x86_op *target = &decoded->detail->x86.operands[0];

	if (target->type != X86_OP_IMM)
		return (struct instruction){.operation = OPERATION_DISPATCH,
					    .from = whole_register(target)};
	return (struct instruction){
		.operation = decoded->id == X86_INS_JMP ? OPERATION_JUMP : OPERATION_BRANCH,
		.offset = (int32_t)(target->imm - decoded->address - decoded->size),
	};
}

static bool is_jump(const cs_detail *detail)
{
	return memchr(detail->groups, CS_GRP_JUMP, detail->groups_count) ||
	       memchr(detail->groups, CS_GRP_BRANCH_RELATIVE, detail->groups_count);
}

static struct instruction reduce(const cs_insn *decoded)
{
	const cs_x86_op *first = &decoded->detail->x86.operands[0], *second = first + 1;

	switch (decoded->id) {
	case X86_INS_MOV:
		return reduce_move(first, second);
	case X86_INS_LEA:
		return transfer(OPERATION_COPY, whole_register(first), base_register(second),
				second->mem.disp);
	case X86_INS_ADD:
	case X86_INS_SUB:
	case X86_INS_AND:
		return reduce_arithmetic(decoded->id, whole_register(first), second);
	case X86_INS_PUSH:
	case X86_INS_PUSHFQ:
		return (struct instruction){.operation = OPERATION_PUSH,
					    .from = whole_register(first)};
	case X86_INS_POP:
	case X86_INS_POPFQ:
		return (struct instruction){.operation = OPERATION_POP,
					    .to = whole_register(first)};
	case X86_INS_LEAVE:
		return (struct instruction){.operation = OPERATION_LEAVE};
	case X86_INS_CALL:
		return (struct instruction){.operation = OPERATION_CALL};
	case X86_INS_RET:
		return (struct instruction){.operation = OPERATION_RETURN};
	case X86_INS_INT3:
	case X86_INS_HLT:
	case X86_INS_UD2:
		return (struct instruction){.operation = OPERATION_STOP};
	default:
		return is_jump(decoded->detail)
			       ? reduce_jump(decoded)
			       : (struct instruction){.operation = OPERATION_OTHER};
	}
}

static uint16_t find_clobbers(const struct decoder *d)
{
	cs_regs read, written;
	uint8_t read_count, written_count;
	uint16_t mask = 0;

	if (capstone.cs_regs_access(d->handle, d->decoded, read, &read_count, written,
				    &written_count))
		return UINT16_MAX;
	for (unsigned i = 0; i < written_count; i++)
		mask |= written[i] < X86_REG_ENDING ? d->register_bits[written[i]] : 0;
	return mask;
}

/* Code that changes stacks also tends the shadow stack, with instructions that Capstone 4 lacks:
 * rdssp, incssp, rstorssp and saveprevssp. Only the first writes a register, a scratch one. */
static struct instruction read_shadow_stack_instruction(struct bytes code)
{
	struct cursor c = cursor_over(code);
	uint8_t prefix = cursor_u8(&c), escape = cursor_u8(&c);
	if ((escape & 0xf0) == 0x40)
		escape = cursor_u8(&c);
	uint8_t opcode = cursor_u8(&c);

	if (prefix != 0xf3 || escape != 0x0f ||
	    (opcode != 0x1e && opcode != 0xae && opcode != 0x01))
		return (struct instruction){.operation = OPERATION_STOP};
	return (struct instruction){
		.operation = OPERATION_OTHER,
		.size = encoding_read_flow(code).size,
		.clobbers =
			opcode == 0x1e ? (uint16_t) ~(X86_64_PRESERVED_MASK | 1U << ARCH_SP) : 0,
	};
}

struct instruction decoder_read(struct decoder *decoder, struct bytes code, uint64_t addr)
{
	struct instruction vector = encoding_read_vector(code);
	if (vector.size)
		return vector;

	// Neighbours in the code are neighbours here.
	struct memo *memo = &decoder->memos[(hash_u64(addr / 64) + addr % 64) % MEMO_COUNT];
	size_t known_size = memo->instruction.size;
	if (known_size && known_size <= code.size && !memcmp(memo->bytes, code.data, known_size))
		return memo->instruction;

	const uint8_t *next = code.data;
	size_t left = MIN(code.size, LONGEST_INSTRUCTION);
	pthread_mutex_lock(&capstone_lock);
	bool is_valid = left && capstone.cs_disasm_iter(decoder->handle, &next, &left, &addr,
							decoder->decoded);
	pthread_mutex_unlock(&capstone_lock);
	if (!is_valid)
		return read_shadow_stack_instruction(code);

	memo->instruction = reduce(decoder->decoded);
	memo->instruction.size = decoder->decoded->size;
	if (memo->instruction.operation == OPERATION_OTHER)
		memo->instruction.clobbers = find_clobbers(decoder);
	memcpy(memo->bytes, code.data, memo->instruction.size);
	return memo->instruction;
}

#else

struct decoder *decoder_new(void)
{
	return NULL;
}

void decoder_free(struct decoder *decoder)
{
	(void)decoder;
}

struct instruction decoder_read(struct decoder *decoder, struct bytes code, uint64_t addr)
{
	(void)decoder, (void)code, (void)addr;
	return (struct instruction){.operation = OPERATION_STOP};
}

#endif
