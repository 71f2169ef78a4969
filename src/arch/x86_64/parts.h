/* The parts of arch_x86_64, which arch/arch.h describes. Private to this folder. */
#pragma once

#include "arch/analyzer.h"

/* For code that has saved nothing, and has `pushed` bytes under its return address. */
static inline struct unwind_rule x86_64_rule_frameless(int32_t pushed)
{
	struct unwind_rule rule = arch_x86_64.at_entry;
	rule.cfa_offset += pushed;
	return rule;
}

/* stubs.c */
__typeof__(*arch_x86_64.stub_rule) x86_64_stub_rule;
__typeof__(*arch_x86_64.plt_rule) x86_64_plt_rule;
__typeof__(*arch_x86_64.is_entry_stub) x86_64_is_entry_stub;
__typeof__(*arch_x86_64.return_site) x86_64_return_site;

/* Whether pc is in a function of V8's baseline compiler that has yet to call for its frame. */
bool x86_64_precedes_shared_prologue(const struct code_reader *code, uint64_t pc);

/* analysis.c */
__typeof__(*arch_x86_64.guess_rule) x86_64_guess_rule;
__typeof__(*arch_x86_64.frame_size) x86_64_frame_size;

/* Whether the stack pointer has been taken from a register that a caller passes, or from memory
 * that is no part of the frame. Code that only realigned its stack has mostly kept it elsewhere. */
bool x86_64_has_other_stack(const struct frame_state *frame);

/* switches.c */
__typeof__(*arch_x86_64.check_rule) x86_64_check_rule;
__typeof__(*arch_x86_64.is_installing_handler) x86_64_is_installing_handler;
extern const struct fiber_analysis x86_64_fibers;

/* instructions.c, work.c, code_style.c and transfers.c */
__typeof__(*arch_x86_64.read_padding) x86_64_read_padding;
__typeof__(*arch_x86_64.read_instruction) x86_64_read_instruction;
__typeof__(*arch_x86_64.find_jump_table) x86_64_find_jump_table;
__typeof__(*arch_x86_64.instruction_work) x86_64_instruction_work;
__typeof__(*arch_x86_64.code_style) x86_64_code_style;
__typeof__(*arch_x86_64.call_before) x86_64_call_before;
__typeof__(*arch_x86_64.next_exit) x86_64_next_exit;
