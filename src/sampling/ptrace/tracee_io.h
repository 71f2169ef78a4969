/* The registers and memory of a thread in a ptrace stop. */
#pragma once

#include "arch/registers.h"

/* False if the thread is gone, or runs 32-bit code. */
bool tracee_get_registers(uint32_t tid, register_set *out);
void tracee_set_registers(uint32_t tid, const register_set *all);

/* False unless all of it was copied. */
bool tracee_read(uint32_t tid, uint64_t runtime_addr, void *out, size_t size);
bool tracee_write(uint32_t tid, uint64_t runtime_addr, const void *data, size_t size);
