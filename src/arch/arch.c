#include "arch/arch.h"

#include <elf.h>

#include "base/text/text.h"

const struct arch *arch_of_elf(uint16_t machine, bool is_64bit)
{
	if (is_64bit && machine == EM_X86_64)
		return &arch_x86_64;
	return is_64bit && machine == EM_AARCH64 ? &arch_aarch64 : NULL;
}

const struct arch *arch_named(const char *name)
{
	if (text_equal(name, arch_x86_64.name))
		return &arch_x86_64;
	return text_equal(name, arch_aarch64.name) ? &arch_aarch64 : NULL;
}

void arch_read_perf_registers(const struct arch *arch, uint64_t mask, struct cursor values,
			      struct unwind_registers *out)
{
	uint64_t wanted = arch->perf_mask | arch->optional_perf_mask, known = 0;

	for (; mask; mask &= mask - 1) {
		unsigned bit = __builtin_ctzll(mask);
		uint64_t value = cursor_le64(&values);

		if (wanted >> bit & 1) {
			out->value[arch->from_perf[bit]] = value;
			known |= REGISTER_BIT(arch->from_perf[bit]);
		}
	}
	out->known = known;
	out->arch = arch->id;
}
