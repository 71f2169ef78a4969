#include <asm/perf_regs.h>

#include "record/arch/registers.h"

/* In perf's order, which is that of a sample's values. */
static const struct {
	uint8_t perf, dwarf;
} registers[ARCH_REGISTER_COUNT] = {
	{PERF_REG_X86_AX, X86_64_RAX},	{PERF_REG_X86_BX, X86_64_RBX},
	{PERF_REG_X86_CX, X86_64_RCX},	{PERF_REG_X86_DX, X86_64_RDX},
	{PERF_REG_X86_SI, X86_64_RSI},	{PERF_REG_X86_DI, X86_64_RDI},
	{PERF_REG_X86_BP, X86_64_RBP},	{PERF_REG_X86_SP, X86_64_RSP},
	{PERF_REG_X86_IP, X86_64_RIP},	{PERF_REG_X86_R8, X86_64_R8},
	{PERF_REG_X86_R9, X86_64_R9},	{PERF_REG_X86_R10, X86_64_R10},
	{PERF_REG_X86_R11, X86_64_R11}, {PERF_REG_X86_R12, X86_64_R12},
	{PERF_REG_X86_R13, X86_64_R13}, {PERF_REG_X86_R14, X86_64_R14},
	{PERF_REG_X86_R15, X86_64_R15},
};

uint64_t registers_perf_mask(void)
{
	uint64_t mask = 0;
	for (size_t i = 0; i < COUNT_OF(registers); i++)
		mask |= 1ULL << registers[i].perf;
	return mask;
}

void registers_from_perf(struct cursor *c, struct unwind_registers *out)
{
	for (size_t i = 0; i < COUNT_OF(registers); i++)
		out->value[registers[i].dwarf] = cursor_le64(c);
	out->known = UNWIND_ALL_REGISTERS;
}
