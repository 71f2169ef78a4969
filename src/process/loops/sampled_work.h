/* Whether a sample fell on scalar or on vector work, told from the instructions alone. */
#pragma once

#include "process/loops/flow_graph.h"
#include "profile/rows.h"

/* Of a thread that was interrupted before this instruction. */
enum profile_work sampled_work(const struct function_code *code, const struct flow_graph *graph,
			       uint32_t instruction, uint16_t *vector_bits);
