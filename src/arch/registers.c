#include "arch/registers.h"

void registers_from_syscall(const uint64_t *arguments, size_t count, uint64_t sp, uint64_t pc,
			    struct unwind_registers *out)
{
	*out = (struct unwind_registers){.value = {[ARCH_SP] = sp, [ARCH_PC] = pc},
					 .known = 1U << ARCH_SP | 1U << ARCH_PC,
					 .arch = host_arch()->id};
	for (size_t i = 0; i < MIN(count, COUNT_OF(host_argument_registers)); i++) {
		out->value[host_argument_registers[i]] = arguments[i];
		out->known |= REGISTER_BIT(host_argument_registers[i]);
	}
	registers_add_likely(out);
}

uint64_t registers_argument(const struct unwind_registers *thread, unsigned index)
{
	return thread->value[host_argument_registers[index]];
}

const char *syscall_name(long number)
{
	static const char *const names[] = {
#include "syscall_names.inc"
	};
	return number >= 0 && (size_t)number < COUNT_OF(names) ? names[number] : NULL;
}
