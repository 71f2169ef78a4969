/* What this folder's parts of arch/instructions.h share. */
#pragma once

#include "arch/x86_64/encoding.h"
#include "arch/x86_64/parts.h"

static inline struct fields fields_of(const struct code_instruction *instruction)
{
	return encoding_read_fields((struct bytes){instruction->bytes, instruction->size});
}
