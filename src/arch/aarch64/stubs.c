/* Pieces of code that are known by their bytes. */
#include "arch/aarch64/parts.h"

#define MOVE_TO_X8(number) (0xd2800008U | (number) << 5)
#define CLEAR_FRAME_POINTER 0xd280001dU
#define PUSH_X16_AND_LR 0xa9bf7bf0U

enum { EXIT = 93, RT_SIGRETURN = 139, CLONE = 220 };

static uint32_t word_near(const struct code_reader *code, uint64_t pc, int instructions)
{
	return word_at(code, pc + (int64_t)instructions * AARCH64_INSTRUCTION_SIZE);
}

/* Whether mov x8, #number; svc #0 begins so many instructions from pc. */
static bool is_system_call(const struct code_reader *code, uint64_t pc, int from, unsigned number)
{
	return word_near(code, pc, from) == MOVE_TO_X8(number) &&
	       word_near(code, pc, from + 1) == WORD_SVC;
}

/* A thread in that call is past the end. */
static bool is_signal_return(const struct code_reader *code, uint64_t pc, bool is_return)
{
	for (int from = is_return ? 0 : -2; from <= 0; from++)
		if (is_system_call(code, pc, from, RT_SIGRETURN))
			return true;
	return false;
}

/* Where glibc's makecontext has a coroutine return: mov x0, x19; cbnz x0, setcontext */
static bool is_context_start(const struct code_reader *code, uint64_t pc)
{
	int first = word_is_hint(word_at(code, pc));
	return word_near(code, pc, first) == 0xaa1303e0 &&
	       word_is(word_near(code, pc, first + 1), 0xff00001f, 0xb5000000) &&
	       !word_is_call(word_near(code, pc, -1));
}

/* Parent and child both run these instructions, so no table can describe them. glibc and Go:
 * cmp x0, #0; b.eq. musl: cbz x0. A vfork, whose child shares the stack, tests for an error. */
static bool is_after_clone(const struct code_reader *code, uint64_t pc)
{
	for (int from = -3; from <= -2; from++) {
		uint32_t test = word_near(code, pc, from + 2);
		bool is_zero_test = test == 0xf100001f || test == 0xeb1f001f ||
				    (from == -2 && word_is(test, 0xff00001f, 0xb4000000));
		if (is_zero_test && (is_system_call(code, pc, from, CLONE) ||
				     is_system_call(code, pc, from, AARCH64_CLONE3)))
			return true;
	}
	return false;
}

/* musl exits with what the thread's function returns. */
static bool is_thread_start(const struct code_reader *code, uint64_t pc)
{
	return is_system_call(code, pc, 0, EXIT);
}

/* The tables of _start begin only after its landing pad. mov x29, #0; mov x30, #0 */
static bool is_before_first_frame(const struct code_reader *code, uint64_t pc)
{
	return word_is_hint(word_at(code, pc)) && word_near(code, pc, 1) == CLEAR_FRAME_POINTER &&
	       word_near(code, pc, 2) == CLEAR_FRAME_POINTER + 1;
}

/* The end of GCC's __builtin_eh_return, with the handler's registers in place: add sp, sp, x4; ret
 */
static bool is_entering_handler(const struct code_reader *code, uint64_t pc)
{
	int from = word_is_return(word_at(code, pc)) ? -1 : 0;
	return word_near(code, pc, from) == 0x8b2463ff &&
	       word_is_return(word_near(code, pc, from + 1));
}

/* The tables of a signal return are wrong before Linux 5.8, and missing since. */
bool aarch64_stub_rule(const struct code_place *place, bool has_tables, struct unwind_rule *out)
{
	const struct code_reader *code = place->code;
	uint64_t pc = place->pc;

	if (is_signal_return(code, pc, place->is_return)) {
		*out = (struct unwind_rule){
			.kind = RULE_SIGNAL,
			.flags = RULE_CALLER_INTERRUPTED | RULE_NOT_CALLING,
		};
	} else if (place->is_return && is_context_start(code, pc)) {
		*out = rule_end(STACK_COMPLETE);
		out->flags = RULE_NOT_CALLING;
	} else if (place->is_return ? !has_tables && is_thread_start(code, pc)
				    : is_before_first_frame(code, pc)) {
		*out = rule_end(STACK_COMPLETE);
	} else if (!place->is_return && is_entering_handler(code, pc)) {
		*out = rule_end(STACK_CUT_SWITCHING);
	} else if (!place->is_return && is_after_clone(code, pc)) {
		*out = arch_aarch64.at_entry;
		out->kind = RULE_CLONE;
	} else {
		return false;
	}
	return true;
}

/* Only the header and the stub for lazy TLS descriptors push, and that is all they do to the
 * stack. The link register stays as it is. */
struct unwind_rule aarch64_plt_rule(struct bytes plt, uint64_t offset)
{
	enum { LONGEST_STUB = 32 };
	struct unwind_rule rule = arch_aarch64.at_entry;

	for (uint64_t back = AARCH64_INSTRUCTION_SIZE; back <= MIN(offset, LONGEST_STUB);
	     back += AARCH64_INSTRUCTION_SIZE) {
		uint32_t word = word_of(bytes_slice(plt, offset - back, AARCH64_INSTRUCTION_SIZE));
		if (word_is_dispatch(word))
			break;
		if (word_is(word, 0xffff83e0, PUSH_X16_AND_LR & 0xffff83e0))
			rule.cfa_offset = 2 * ARCH_WORD_SIZE;
	}
	return rule;
}

bool aarch64_is_entry_stub(struct bytes code)
{
	struct cursor c = cursor_over(code);
	uint32_t word = cursor_le32(&c);

	word = word_is_hint(word) ? cursor_le32(&c) : word;
	return word == CLEAR_FRAME_POINTER || word == 0x910003e0; // or mov x0, sp
}

struct return_site aarch64_return_site(const struct code_reader *code, uint64_t addr)
{
	uint32_t word = word_near(code, addr, -1);
	int32_t offset = word_branch_offset(word) - AARCH64_INSTRUCTION_SIZE;

	// A linker's stub is not the function that runs.
	if (word_is_direct_call(word) && !word_begins_stub(word_at(code, addr + offset)))
		return (struct return_site){RETURN_SITE_CALL, offset};
	bool is_site = word_is_call(word) || is_signal_return(code, addr, true) ||
		       is_context_start(code, addr);
	return (struct return_site){.kind = is_site ? RETURN_SITE_CALL : RETURN_SITE_NONE};
}
