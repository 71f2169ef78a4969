/* CPython 3.10 to 3.15, as an interpreter of runtimes/scripts/interpreter.h. */
#pragma once

#include "runtimes/python/layout.h"
#include "runtimes/scripts/interpreter.h"

struct python {
	struct interpreter base;
	uint64_t state_elf_addr; // of _PyRuntime
	struct python_layout layout;
};

extern const struct interpreter_ops python_ops;
