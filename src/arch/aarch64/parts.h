/* The parts of arch_aarch64, which arch/arch.h describes. Private to this folder. */
#pragma once

#include "arch/aarch64/encoding.h"
#include "arch/analyzer.h"

/* encoding.c */
__typeof__(*arch_aarch64.read_flow) aarch64_read_flow;
__typeof__(*arch_aarch64.read_padding) aarch64_read_padding;

/* stubs.c */
__typeof__(*arch_aarch64.stub_rule) aarch64_stub_rule;
__typeof__(*arch_aarch64.plt_rule) aarch64_plt_rule;
__typeof__(*arch_aarch64.is_entry_stub) aarch64_is_entry_stub;
__typeof__(*arch_aarch64.return_site) aarch64_return_site;

/* execute.c */
__typeof__(*arch_aarch64.decode) aarch64_decode;
__typeof__(*arch_aarch64.execute) aarch64_execute;

/* Whether the straight run of instructions before `addr` gives some of the stack back. */
bool aarch64_follows_release(const struct code_reader *code, uint64_t addr);

/* analysis.c */
__typeof__(*arch_aarch64.guess_rule) aarch64_guess_rule;
__typeof__(*arch_aarch64.check_rule) aarch64_check_rule;
__typeof__(*arch_aarch64.place_go_switch) aarch64_place_go_switch;
__typeof__(*arch_aarch64.frame_size) aarch64_frame_size;
__typeof__(*arch_aarch64.is_installing_handler) aarch64_is_installing_handler;

/* instructions.c, work.c and code_style.c */
__typeof__(*arch_aarch64.read_instruction) aarch64_read_instruction;
__typeof__(*arch_aarch64.find_jump_table) aarch64_find_jump_table;
__typeof__(*arch_aarch64.call_before) aarch64_call_before;
__typeof__(*arch_aarch64.next_exit) aarch64_next_exit;
__typeof__(*arch_aarch64.instruction_work) aarch64_instruction_work;
__typeof__(*arch_aarch64.code_style) aarch64_code_style;
