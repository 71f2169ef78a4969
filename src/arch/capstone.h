/* Capstone, which decodes instructions for the unwinder and for disassembly. */
#pragma once

/* Loads it. NULL if it can be used, or else the reason. */
const char *capstone_missing(void);

#ifdef HAVE_CAPSTONE

#include <capstone/capstone.h>

#include "base/shared_library.h"

// clang-format off
#define CAPSTONE_FUNCTIONS(F) \
	F(cs_open) F(cs_option) F(cs_malloc) F(cs_disasm) F(cs_disasm_iter) F(cs_regs_access) \
	F(cs_free) F(cs_close)
// clang-format on

extern struct capstone {
	CAPSTONE_FUNCTIONS(FUNCTION_POINTER)
} capstone;

#endif
