#include "process/loops/sampled_work.h"

/* How far an instruction's company is looked at, on either side. */
enum { COMPANY = 32 };

/* The widest of each kind of work near an instruction in its block; 1 where it has no width. */
struct company {
	uint16_t bits[WORK_EITHER + 1];
	bool is_on_data[WORK_EITHER + 1];
};

static struct company find_company(const struct function_code *code, const struct flow_block *block,
				   uint32_t instruction)
{
	struct company company = {0};
	for (uint32_t i = MAX(block->first + COMPANY, instruction) - COMPANY;
	     i < MIN(block->end, instruction + COMPANY); i++) {
		struct work work = code->arch->instruction_work(&code->instructions.items[i]);
		company.bits[work.kind] = MAX(company.bits[work.kind], work.vector_bits ?: 1);
		company.is_on_data[work.kind] |= work.is_on_data;
	}
	return company;
}

/* A vector move without vector arithmetic may copy anything. */
static bool computes_on_data(struct company company)
{
	const bool *on_data = company.is_on_data;
	return on_data[WORK_SCALAR] || on_data[WORK_SCALAR_MOVE] || on_data[WORK_VECTOR] ||
	       (on_data[WORK_VECTOR_MOVE] && company.bits[WORK_VECTOR]);
}

/* Moves and shuffles serve the arithmetic around them. Where there is none, the loop copies. */
static struct work resolve_move(struct work work, struct company company)
{
	const uint16_t *bits = company.bits;
	bool is_scalar = work.kind == WORK_SCALAR_MOVE;
	if (bits[WORK_VECTOR] && (!bits[WORK_SCALAR] || work.kind == WORK_VECTOR_MOVE))
		return (struct work){.kind = WORK_VECTOR,
				     .vector_bits = work.vector_bits ?: bits[WORK_VECTOR]};
	if (bits[WORK_SCALAR] || is_scalar)
		return (struct work){.kind = work.kind == WORK_VECTOR_MOVE ? WORK_OTHER
									   : WORK_SCALAR};
	if (bits[WORK_VECTOR_MOVE])
		return (struct work){.kind = WORK_VECTOR, .vector_bits = work.vector_bits};
	return (struct work){.kind = WORK_OTHER};
}

static bool is_header(const struct source_loops *loops, uint32_t instruction)
{
	uint32_t block = loops->graph.block_of.items[instruction];
	uint32_t loop = loops->natural.of_block.items[block];
	return loop != NO_INDEX && loops->natural.list.items[loop].header == block &&
	       loops->graph.blocks.items[block].first == instruction;
}

/* The instruction that most likely ran just before; itself if there is none to tell. */
static uint32_t step_back(const struct source_loops *loops, uint32_t instruction)
{
	const struct code_instruction *all = loops->places.code->instructions.items;
	return instruction && all[instruction - 1].control == CONTROL_ON &&
			       !is_header(loops, instruction)
		       ? instruction - 1
		       : instruction;
}

enum profile_work sampled_work(const struct source_loops *loops, uint32_t instruction,
			       uint16_t *vector_bits)
{
	const struct function_code *code = loops->places.code;
	const struct flow_graph *graph = &loops->graph;
	// An interrupt waits for the slow instruction to finish, and often for the next one too.
	uint32_t before = step_back(loops, instruction);
	const uint32_t suspects[] = {before, instruction, step_back(loops, before)};
	struct work work = {.kind = WORK_OTHER};
	for (size_t i = 0; i < COUNT_OF(suspects) && work.kind < WORK_SCALAR; i++)
		work = code->arch->instruction_work(
			&code->instructions.items[instruction = suspects[i]]);
	const struct flow_block *block = &graph->blocks.items[graph->block_of.items[instruction]];
	if (work.kind > WORK_SCALAR && work.kind != WORK_VECTOR)
		work = resolve_move(work, find_company(code, block, instruction));
	*vector_bits = work.vector_bits;
	if (work.kind == WORK_VECTOR)
		return PROFILE_WORK_VECTOR;
	if (work.kind != WORK_SCALAR)
		return PROFILE_WORK_OTHER;
	return computes_on_data(find_company(code, block, instruction))
		       ? PROFILE_WORK_SCALAR_ON_DATA
		       : PROFILE_WORK_SCALAR;
}
