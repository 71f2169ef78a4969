#include "arch/aarch64/parts.h"

#define FOUR(F, n) F(n), F((n) + 1), F((n) + 2), F((n) + 3)
#define EACH_REGISTER(F)                                                                        \
	FOUR(F, 0), FOUR(F, 4), FOUR(F, 8), FOUR(F, 12), FOUR(F, 16), FOUR(F, 20), FOUR(F, 24), \
		FOUR(F, 28), F(32)

static const uint8_t numbers[] = {EACH_REGISTER(AARCH64_X), [AARCH64_DWARF_VG] = AARCH64_VG};

/* A siginfo_t, the head of a ucontext_t and the address of the fault come first. */
#define SIGNAL_SLOT(n) [AARCH64_X(n)] = (39 + (n))
static const uint8_t signal_slots[ARCH_REGISTER_COUNT] = {EACH_REGISTER(SIGNAL_SLOT)};

static uint8_t from_dwarf(uint64_t number)
{
	return number <= 32 || number == AARCH64_DWARF_VG ? numbers[number] : ARCH_REGISTER_COUNT;
}

/* A frame has its return address at the bottom. */
static struct unwind_rule go_rule(int32_t frame_size)
{
	struct unwind_rule rule = {.cfa_register = ARCH_SP, .cfa_offset = frame_size};

	if (!frame_size)
		return arch_aarch64.at_entry;
	rule.kept = 1U << AARCH64_X(28); // the goroutine
	return rule_save_return(ARCH_AARCH64, &rule, -frame_size) ? rule
								  : rule_end(STACK_CUT_BAD_TABLES);
}

const struct arch arch_aarch64 = {
	.id = ARCH_AARCH64,
	.name = "aarch64",

	.register_count = ARCH_REGISTER_COUNT,
	.link_register = AARCH64_LR,
	.result_register = AARCH64_X(0),
	.exception_registers = {AARCH64_X(0), AARCH64_X(1)},
	.from_dwarf = from_dwarf,
	.from_perf = numbers,
	.perf_mask = REGISTER_BIT(33) - 1,
	.optional_perf_mask = REGISTER_BIT(AARCH64_DWARF_VG), // for the PMU, from Linux 6.1 on
	.preserved = aarch64_preserved,
	.preserved_count = COUNT_OF(aarch64_preserved),
	.slot_count = AARCH64_SLOT_COUNT,
	.preserved_mask = AARCH64_PRESERVED_MASK,
	.signal_slots = signal_slots,

	.at_entry = {.cfa_register = ARCH_SP,
		     .kept = AARCH64_PRESERVED_MASK,
		     .flags = RULE_RETURN_IN_REGISTER,
		     .return_register = AARCH64_LR},
	.by_frame_pointer = {.cfa_register = ARCH_FP,
			     .cfa_offset = 2 * ARCH_WORD_SIZE,
			     .kept = 1U << AARCH64_VG,
			     .saved = 1U << ARCH_FP,
			     .aarch64 = {.return_words = 1, .words = {2}}},
	.go_rule = go_rule,
	.stub_rule = aarch64_stub_rule,
	.plt_rule = aarch64_plt_rule,
	.is_entry_stub = aarch64_is_entry_stub,
	.return_site = aarch64_return_site,

	.decode = aarch64_decode,
	.execute = aarch64_execute,
	.guess_rule = aarch64_guess_rule,
	.check_rule = aarch64_check_rule,
	.place_go_switch = aarch64_place_go_switch,
	.frame_size = aarch64_frame_size,
	.is_installing_handler = aarch64_is_installing_handler,

	.read_flow = aarch64_read_flow,
	.read_padding = aarch64_read_padding,
	.read_instruction = aarch64_read_instruction,
	.instruction_work = aarch64_instruction_work,
	.find_jump_table = aarch64_find_jump_table,
	.code_style = aarch64_code_style,
	.call_before = aarch64_call_before,
	.next_exit = aarch64_next_exit,
};
