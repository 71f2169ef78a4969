/* The memory of a thread in a ptrace stop. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* False unless all of it was copied. */
bool tracee_read(uint32_t tid, uint64_t runtime_addr, void *out, size_t size);
bool tracee_write(uint32_t tid, uint64_t runtime_addr, const void *data, size_t size);
