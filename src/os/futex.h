/* Tells from a futex call, and from the words at its address, what a thread is waiting for. */
#pragma once

#include "os/wait_object.h"

/* A lock, the end of a thread, or else a plain futex, whose purpose only the stack can tell. */
struct wait_object futex_object(uint32_t pid, uint32_t tid,
				const struct unwind_registers *registers);
