/* Whether a sample fell on scalar or on vector work, told from the instructions alone. */
#pragma once

#include "process/loops/source_loops.h"
#include "profile/rows.h"

/* Of a thread that was interrupted before this instruction. */
enum profile_work sampled_work(const struct source_loops *loops, uint32_t instruction,
			       uint16_t *vector_bits);
