#include "process/loops/sampled_work.h"

/* How far an instruction's company is looked at, on either side. */
enum { COMPANY = 32 };

/* The widest of each kind of work near an instruction in its block; 1 where it has no width. */
struct company {
	uint16_t bits[WORK_EITHER + 1];
};

static struct company find_company(const struct function_code *code, const struct flow_block *block,
				   uint32_t instruction)
{
	struct company company = {0};
	for (uint32_t i = MAX(block->first + COMPANY, instruction) - COMPANY;
	     i < MIN(block->end, instruction + COMPANY); i++) {
		struct work work = arch_instruction_work(&code->instructions.items[i]);
		company.bits[work.kind] = MAX(company.bits[work.kind], work.vector_bits ?: 1);
	}
	return company;
}

/* Moves and shuffles serve the arithmetic around them. Where there is none, the loop copies. */
static struct work resolve_move(struct work work, struct company company)
{
	const uint16_t *bits = company.bits;
	bool is_scalar = work.kind == WORK_SCALAR_MOVE;
	if (bits[WORK_VECTOR] && (!bits[WORK_SCALAR] || work.kind == WORK_VECTOR_MOVE))
		return (struct work){WORK_VECTOR, work.vector_bits ?: bits[WORK_VECTOR]};
	if (bits[WORK_SCALAR] || is_scalar)
		return (struct work){.kind = work.kind == WORK_VECTOR_MOVE ? WORK_OTHER
									   : WORK_SCALAR};
	if (bits[WORK_VECTOR_MOVE])
		return (struct work){WORK_VECTOR, work.vector_bits};
	return (struct work){.kind = WORK_OTHER};
}

enum profile_work sampled_work(const struct function_code *code, const struct flow_graph *graph,
			       uint32_t instruction, uint16_t *vector_bits)
{
	const struct flow_block *block = &graph->blocks.items[graph->block_of.items[instruction]];
	const struct code_instruction *at = &code->instructions.items[instruction];
	// An interrupt waits for the slow instruction to finish, and so names the next one.
	struct work work = arch_instruction_work(instruction > block->first ? at - 1 : at);
	if (work.kind < WORK_SCALAR)
		work = arch_instruction_work(at);
	if (work.kind > WORK_SCALAR && work.kind != WORK_VECTOR)
		work = resolve_move(work, find_company(code, block, instruction));
	*vector_bits = work.vector_bits;
	if (work.kind == WORK_VECTOR)
		return PROFILE_WORK_VECTOR;
	return work.kind == WORK_SCALAR ? PROFILE_WORK_SCALAR : PROFILE_WORK_OTHER;
}
