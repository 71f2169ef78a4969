/* Runs an A64 instruction on the symbolic machine, as a few of its operations. */
#include "arch/aarch64/parts.h"

static int8_t or_sp(unsigned encoded)
{
	return (int8_t)AARCH64_X(encoded);
}

static int8_t or_zero(unsigned encoded)
{
	return encoded == CODE_SP ? NO_REGISTER : or_sp(encoded);
}

struct instruction aarch64_decode(__attribute__((unused)) struct analyzer *analyzer,
				  struct bytes code, __attribute__((unused)) uint64_t addr)
{
	uint32_t word = word_of(code);
	struct flow flow = aarch64_read_flow(code);
	struct instruction out = {.size = AARCH64_INSTRUCTION_SIZE,
				  .to = NO_REGISTER,
				  .from = NO_REGISTER,
				  .offset = flow.offset,
				  .word = word};

	if (word_is_call(word)) {
		out.operation = OPERATION_CALL;
	} else if (word_is_return(word) || word_is_dispatch(word)) {
		out.operation = word_is_return(word) ? OPERATION_RETURN : OPERATION_DISPATCH;
		out.from = word_rn(word) == CODE_SP ? AARCH64_LR : or_sp(word_rn(word)); // retaa
	} else if (flow.kind == FLOW_JUMP || flow.kind == FLOW_BRANCH) {
		out.operation = flow.kind == FLOW_JUMP ? OPERATION_JUMP : OPERATION_BRANCH;
	} else if (flow.kind == FLOW_END) {
		out.operation = OPERATION_STOP;
	}
	return out;
}

static void run(struct frame_state *frame, enum operation operation, int8_t to, int8_t from,
		int32_t offset)
{
	frame_state_execute(
		frame, &(struct instruction){
			       .operation = operation, .to = to, .from = from, .offset = offset});
}

static void forget(struct frame_state *frame, int8_t reg)
{
	run(frame, OPERATION_COPY, reg, NO_REGISTER, 0);
}

/* Arguments and constants would crowd the saved registers out of the machine. */
static int8_t if_worth_saving(const struct frame_state *frame, int8_t reg)
{
	return reg != NO_REGISTER && frame->registers[reg].symbol <= AARCH64_LR ? reg : NO_REGISTER;
}

static void run_access(struct frame_state *frame, const struct access *access)
{
	bool is_word = access->has_offset && access->size == ARCH_WORD_SIZE;
	int8_t base = is_word ? or_sp(access->base) : NO_REGISTER;
	// A pair may load its own base, which then must come last.
	unsigned flip = access->count == 2 && access->registers[0] == (uint8_t)access->base;

	for (unsigned i = 0; i < access->count && !access->is_vector; i++) {
		int8_t reg = or_zero(access->registers[i ^ flip]);
		int32_t offset = access->offset + (int32_t)(i ^ flip) * ARCH_WORD_SIZE;

		if (access->is_load)
			run(frame, OPERATION_LOAD, reg, base, offset);
		else
			run(frame, OPERATION_STORE, base, if_worth_saving(frame, reg), offset);
	}
	if (access->moves_base)
		run(frame, OPERATION_COPY, or_sp(access->base),
		    access->has_offset ? or_sp(access->base) : NO_REGISTER, access->step);
}

static int32_t added_immediate(uint32_t word)
{
	int32_t amount = (int32_t)word_field(word, 10, 12) << (word >> 22 & 1 ? 12 : 0);
	return word >> 30 & 1 ? -amount : amount;
}

/* A large frame's size is built in a register, by movz and movk. */
static void run_wide_move(struct frame_state *frame, uint32_t word)
{
	enum { MOVZ = 2, MOVK };
	int8_t to = or_zero(word_rd(word));
	unsigned kind = word_field(word, 29, 2), shift = 16 * word_field(word, 21, 2);
	if (to == NO_REGISTER)
		return;

	struct value *value = &frame->registers[to];
	uint64_t kept = kind == MOVK ? (uint64_t)value->offset & ~(UINT64_C(0xffff) << shift) : 0;
	uint64_t number = kept | (uint64_t)word_field(word, 5, 16) << shift;
	bool is_known = kind == MOVZ || (kind == MOVK && value_is_near(*value, SYMBOL_ZERO));
	*value = is_known && number <= INT32_MAX
			 ? (struct value){.symbol = SYMBOL_ZERO, .offset = (int32_t)number}
			 : value_nothing;
}

/* The form of add and sub that can name sp. */
static void run_extended_sum(struct frame_state *frame, uint32_t word)
{
	bool sets_flags = word >> 29 & 1;
	int8_t to = sets_flags ? or_zero(word_rd(word)) : or_sp(word_rd(word));
	int8_t term = or_zero(word_rm(word));

	// A loop that probes the stack compares sp, and has moved it who knows how often.
	if (sets_flags && word_rn(word) == CODE_SP) {
		forget(frame, ARCH_SP);
	} else if (term != NO_REGISTER && value_is_near(frame->registers[term], SYMBOL_ZERO) &&
		   word_is(word, 0x8000fc00, 0x80006000)) {
		int32_t amount = frame->registers[term].offset;
		run(frame, OPERATION_COPY, to, or_sp(word_rn(word)),
		    word >> 30 & 1 ? -amount : amount);
	} else {
		forget(frame, to);
	}
}

static bool is_vector_sized_sum(uint32_t word)
{
	return word_is(word, 0xffa0f000, 0x04205000); // addvl, addpl and their streaming forms
}

/* Only addvl sizes frames. */
static void run_vector_sized_sum(struct frame_state *frame, uint32_t word)
{
	struct value sum = frame->registers[or_sp(word_rm(word))];

	if (word_is(word, 0x00400800, 0) && !sum.is_loaded &&
	    !__builtin_add_overflow(sum.vectors, word_signed(word, 5, 6), &sum.vectors))
		frame->registers[or_sp(word_rd(word))] = sum;
	else
		forget(frame, or_sp(word_rd(word)));
}

/* The general register that any other instruction sets. Those of SVE that give counts and
 * elements are left out: no frame is found by what they give. */
static int8_t find_result(uint32_t word)
{
	if (word_is(word, 0x1f800000, 0x12000000)) // logic with an immediate
		return word_field(word, 29, 2) == 3 ? or_zero(word_rd(word)) : or_sp(word_rd(word));
	if (word_is(word, 0xffff0000, 0xdac10000) || word_is(word, 0x1fe00000, 0x1a400000))
		return NO_REGISTER; // signing, which leaves the address as it is; and ccmp
	if (word_is(word, 0xffe0001f, WORD_SVC))
		return AARCH64_X(0);

	bool is_conversion = word_is(word, 0x5f20fc00, 0x1e200000) &&
			     !(0x8cU >> word_field(word, 16, 3) & 1); // but not to a float
	bool sets_rd = word_is(word, 0x1c000000, 0x10000000) ||
		       word_is(word, 0x0e000000, 0x0a000000) || is_conversion ||
		       word_is(word, 0xbfe0ec00, 0x0e002c00) || // umov
		       word_is(word, 0xffe00000, 0xd5200000);	// mrs
	return sets_rd ? or_zero(word_rd(word)) : NO_REGISTER;
}

void aarch64_execute(struct frame_state *frame, const struct instruction *instruction)
{
	uint32_t word = instruction->word;
	struct access access;

	if (instruction->operation == OPERATION_CALL)
		frame_state_execute(frame, instruction);
	else if (word_read_access(word, &access))
		run_access(frame, &access);
	else if (word_is(word, 0xbf800000, 0x91000000))
		run(frame, OPERATION_COPY, or_sp(word_rd(word)), or_sp(word_rn(word)),
		    added_immediate(word));
	else if (word_is(word, 0xffe0ffe0, 0xaa0003e0)) // mov
		run(frame, OPERATION_COPY, or_zero(word_rd(word)), or_zero(word_rm(word)), 0);
	else if (word_is(word, 0x1f800000, 0x12800000))
		run_wide_move(frame, word);
	else if (word_is(word, 0x1fe00000, 0x0b200000))
		run_extended_sum(frame, word);
	else if (is_vector_sized_sum(word))
		run_vector_sized_sum(frame, word);
	else
		forget(frame, find_result(word));
}

static bool releases_stack(uint32_t word)
{
	struct access access;

	if (word_read_access(word, &access))
		return access.base == CODE_SP && access.moves_base && access.step > 0;
	if (word_rd(word) != CODE_SP)
		return false;
	if (is_vector_sized_sum(word))
		return word_signed(word, 5, 6) > 0;
	return word_rn(word) == CODE_SP && // add, of an immediate or a register
	       (word_is(word, 0xff800000, 0x91000000) || word_is(word, 0xffe00000, 0x8b200000));
}

bool aarch64_follows_release(const struct code_reader *code, uint64_t addr)
{
	enum { LONGEST_EPILOGUE = 48 };

	for (int i = 0; i < LONGEST_EPILOGUE; i++) {
		addr -= AARCH64_INSTRUCTION_SIZE;
		struct instruction before = aarch64_decode(NULL, code_read(code, addr), addr);
		if (before.operation != OPERATION_OTHER)
			break;
		if (releases_stack(before.word))
			return true;
	}
	return false;
}
