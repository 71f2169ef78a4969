#include "arch/x86_64/encoding.h"
#include "arch/x86_64/parts.h"

/* enum perf_event_x86_regs, without the flags and the segment registers */
#define PERF_MASK 0xff01ff
static const uint8_t from_perf[] = {
	X86_64_RAX, X86_64_RBX, X86_64_RCX, X86_64_RDX,	      X86_64_RSI, X86_64_RDI,
	X86_64_RBP, X86_64_RSP, X86_64_RIP, [16] = X86_64_R8, X86_64_R9,  X86_64_R10,
	X86_64_R11, X86_64_R12, X86_64_R13, X86_64_R14,	      X86_64_R15,
};

/* ucontext_t */
static const uint8_t signal_slots[X86_64_REGISTER_COUNT] = {
	[X86_64_R8] = 5,   [X86_64_R9] = 6,   [X86_64_R10] = 7,	 [X86_64_R11] = 8,
	[X86_64_R12] = 9,  [X86_64_R13] = 10, [X86_64_R14] = 11, [X86_64_R15] = 12,
	[X86_64_RDI] = 13, [X86_64_RSI] = 14, [X86_64_RBP] = 15, [X86_64_RBX] = 16,
	[X86_64_RDX] = 17, [X86_64_RAX] = 18, [X86_64_RCX] = 19, [X86_64_RSP] = 20,
	[X86_64_RIP] = 21,
};

static uint8_t from_dwarf(uint64_t number)
{
	return number < X86_64_REGISTER_COUNT ? number : ARCH_REGISTER_COUNT;
}

static struct unwind_rule go_rule(int32_t frame_size)
{
	struct unwind_rule rule = x86_64_rule_frameless(frame_size);
	rule.kept = 1U << ARCH_FP;
	return rule;
}

static struct instruction decode(struct analyzer *analyzer, struct bytes code, uint64_t addr)
{
	return decoder_read(analyzer->decoder, code, addr);
}

const struct arch arch_x86_64 = {
	.id = ARCH_X86_64,
	.name = "x86_64",

	.register_count = X86_64_REGISTER_COUNT,
	.link_register = NO_REGISTER,
	.result_register = X86_64_RAX,
	.exception_registers = {X86_64_RAX, X86_64_RDX},
	.from_dwarf = from_dwarf,
	.from_perf = from_perf,
	.perf_mask = PERF_MASK,
	.preserved = x86_64_preserved,
	.preserved_count = X86_64_PRESERVED_COUNT,
	.slot_count = X86_64_PRESERVED_COUNT,
	.preserved_mask = X86_64_PRESERVED_MASK,
	.signal_slots = signal_slots,

	.at_entry = {.cfa_register = ARCH_SP,
		     .cfa_offset = ARCH_WORD_SIZE,
		     .kept = X86_64_PRESERVED_MASK},
	.by_frame_pointer = {.cfa_register = ARCH_FP,
			     .cfa_offset = 2 * ARCH_WORD_SIZE,
			     .saved = 1U << ARCH_FP,
			     .x86_64.words = {2}},
	.go_rule = go_rule,
	.stub_rule = x86_64_stub_rule,
	.plt_rule = x86_64_plt_rule,
	.is_entry_stub = x86_64_is_entry_stub,
	.return_site = x86_64_return_site,

	.needs_capstone = true,
	.decode = decode,
	.execute = frame_state_execute,
	.guess_rule = x86_64_guess_rule,
	.check_rule = x86_64_check_rule,
	.frame_size = x86_64_frame_size,
	.is_installing_handler = x86_64_is_installing_handler,
	.fibers = &x86_64_fibers,

	.read_flow = encoding_read_flow,
	.read_padding = x86_64_read_padding,
	.read_instruction = x86_64_read_instruction,
	.instruction_work = x86_64_instruction_work,
	.find_jump_table = x86_64_find_jump_table,
	.code_style = x86_64_code_style,
	.call_before = x86_64_call_before,
	.next_exit = x86_64_next_exit,
};
