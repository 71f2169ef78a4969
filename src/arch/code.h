/* A program's machine code, for when its tables do not suffice. */
#pragma once

#include "base/bytes.h"

struct code_reader {
	/* The bytes from `addr` on: a whole instruction at least, unless the code
	 * ends there. They are valid until the next call. */
	struct bytes (*read)(void *context, uint64_t addr);
	void *context;
};

static inline struct bytes code_read(const struct code_reader *code, uint64_t addr)
{
	return code->read(code->context, addr);
}
