/* A thread's registers, from each of the kernel's ways of giving them. */
#pragma once

#include "base/cursor.h"
#include "unwind/sample.h"

/* For perf_event_attr.sample_regs_user. */
uint64_t registers_perf_mask(void);

void registers_from_perf(struct cursor *c, struct unwind_registers *out);
