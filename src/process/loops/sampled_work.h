/* Whether a sample fell on scalar or on vector work, told from the instructions alone. */
#pragma once

#include "process/loops/flow_graph.h"
#include "profile/rows.h"

/* Sets `work` and `vector_bits` of a frame that was interrupted before this instruction. */
void sampled_work_set(const struct function_code *code, const struct flow_graph *graph,
		      uint32_t instruction, struct profile_frame *frame);
