/* For a CPU on which we cannot record. Nothing calls more than the first of these. */
#include "arch/syscall_sites.h"

#if !defined(__x86_64__) && !defined(__aarch64__)

#pragma GCC diagnostic ignored "-Wunused-parameter"

const uint8_t host_argument_registers[6];

const struct arch *host_arch(void)
{
	return NULL;
}

#define NEVER_CALLED(declaration) \
	declaration               \
	{                         \
		__builtin_trap(); \
	}

NEVER_CALLED(void registers_add_likely(struct unwind_registers *registers))
NEVER_CALLED(bool registers_get(uint32_t tid, register_set *out))
NEVER_CALLED(void registers_set(uint32_t tid, const register_set *all))
NEVER_CALLED(struct stopped_thread registers_describe(const register_set *all))
NEVER_CALLED(struct system_call registers_system_call(const register_set *all))
NEVER_CALLED(void registers_set_result(register_set *all, long result))
NEVER_CALLED(void registers_end_call(register_set *all, long result))
NEVER_CALLED(void registers_make_call(register_set *all, const struct system_call *call))
NEVER_CALLED(void registers_replace_call(register_set *all, const struct system_call *call))
NEVER_CALLED(bool syscall_site_at(struct bytes code, size_t offset, struct syscall_site *out))
NEVER_CALLED(bool syscall_site_next(struct bytes code, size_t from, struct syscall_site *out))
NEVER_CALLED(uint64_t syscall_site_latest(const struct unwind_registers *registers))
NEVER_CALLED(long syscall_site_number(const struct unwind_registers *registers))
NEVER_CALLED(long syscall_site_last_number(const struct unwind_registers *registers))
NEVER_CALLED(uint64_t syscall_site_entry(uint64_t site_addr))

#endif
