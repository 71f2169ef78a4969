#include "process/loops/flow_graph.h"

/* A bound on the entries of all tables, since many jumps can name one. */
enum { MOST_CASES = 1 << 18 };

void flow_graph_fini(struct flow_graph *graph)
{
	vec_fini(&graph->blocks);
	vec_fini(&graph->edges);
	vec_fini(&graph->block_of);
}

static struct bytes read_image(void *image, uint64_t elf_addr)
{
	return elf_image_bytes_at(image, elf_addr);
}

/* Until there are blocks, edges join instructions. */
static struct error *add_jump(struct flow_graph *graph, struct function_code *code, uint32_t from,
			      uint32_t to)
{
	if (to == NO_INDEX)
		return NULL;
	code->instructions.items[to].is_target = true;
	return vec_push(&graph->edges, (struct flow_edge){.from = from, .to = to})
		       ? NULL
		       : error_no_memory();
}

static struct error *add_cases(struct flow_graph *graph, struct function_code *code, uint32_t from,
			       uint32_t *cases_left)
{
	struct code_reader reader = {read_image, module_image(code->module)};
	struct jump_table table;
	if (!code->arch->find_jump_table(code->instructions.items, &code->instructions.items[from],
					 &table))
		return NULL;
	for (uint32_t i = 0; i < (table.count ?: MOST_CASES) && *cases_left; i++, --*cases_left) {
		uint32_t to = function_code_find_start(code, jump_table_target(&reader, &table, i));
		if (to == NO_INDEX && !table.count)
			break;
		TRY(add_jump(graph, code, from, to));
	}
	return NULL;
}

static struct error *add_jumps(struct flow_graph *graph, struct function_code *code)
{
	uint32_t cases_left = MOST_CASES;
	for (uint32_t i = 0; i < code->instructions.count; i++) {
		const struct code_instruction *at = &code->instructions.items[i];
		if (instruction_has_target(at))
			TRY(add_jump(graph, code, i, function_code_find_start(code, at->target)));
		else if (at->control == CONTROL_COMPUTED_JUMP)
			TRY(add_cases(graph, code, i, &cases_left));
	}
	return NULL;
}

static bool is_adjacent(const struct code_instruction *at)
{
	return at[-1].addr + at[-1].size == at->addr;
}

static struct error *add_block(struct flow_graph *graph, uint32_t first)
{
	struct flow_block block = {
		.first = first, .end = first, .first_out = NO_INDEX, .first_in = NO_INDEX};
	return vec_push(&graph->blocks, block) ? NULL : error_no_memory();
}

static struct error *add_blocks(struct flow_graph *graph, const struct function_code *code)
{
	if (!vec_resize(&graph->block_of, code->instructions.count))
		return error_no_memory();
	for (uint32_t i = 0; i < code->instructions.count; i++) {
		const struct code_instruction *at = &code->instructions.items[i];
		if (!i || i == code->entry || at->is_target || at[-1].control >= CONTROL_BRANCH ||
		    !is_adjacent(at))
			TRY(add_block(graph, i));
		vec_last(&graph->blocks)->end++;
		graph->block_of.items[i] = graph->blocks.count - 1;
	}
	graph->entry = graph->block_of.items[code->entry];
	return add_block(graph, code->instructions.count);
}

static void link_edge(struct flow_graph *graph, uint32_t number)
{
	struct flow_edge *edge = &graph->edges.items[number];
	struct flow_block *from = &graph->blocks.items[edge->from],
			  *to = &graph->blocks.items[edge->to];
	edge->next_out = from->first_out;
	edge->next_in = to->first_in;
	from->first_out = to->first_in = number;
}

static struct error *add_edge(struct flow_graph *graph, uint32_t from, uint32_t to,
			      bool is_doubtful)
{
	if (!vec_push(&graph->edges,
		      (struct flow_edge){.from = from, .to = to, .is_doubtful = is_doubtful}))
		return error_no_memory();
	link_edge(graph, graph->edges.count - 1);
	return NULL;
}

/* The last instruction of a block that is not padding, if it has one. */
static enum control last_control(const struct function_code *code, const struct flow_block *block)
{
	uint32_t end = block->end;
	while (end > block->first + 1 &&
	       code->instructions.items[end - 1].control == CONTROL_PADDING)
		end--;
	return code->instructions.items[end - 1].control;
}

static struct error *add_fall_throughs(struct flow_graph *graph, const struct function_code *code)
{
	for (uint32_t i = 0; i + 2 < graph->blocks.count; i++) {
		const struct flow_block *block = &graph->blocks.items[i];
		enum control control = last_control(code, block);
		bool is_filler = control == CONTROL_PADDING && block->first_in == NO_INDEX &&
				 i != graph->entry;
		if (control <= CONTROL_BRANCH && !is_filler &&
		    is_adjacent(&code->instructions.items[block->end]))
			TRY(add_edge(graph, i, i + 1, control == CONTROL_CALL));
	}
	return NULL;
}

/* A computed goto, as in an interpreter, may lead to any block that nothing else leads to. */
static struct error *add_computed_gotos(struct flow_graph *graph, const struct function_code *code)
{
	uint32_t hub = graph->blocks.count - 1;
	for (uint32_t i = 0; i < hub; i++)
		if (graph->blocks.items[i].first_out == NO_INDEX &&
		    last_control(code, &graph->blocks.items[i]) == CONTROL_COMPUTED_JUMP)
			TRY(add_edge(graph, i, hub, false));
	for (uint32_t i = 0; i < hub && graph->blocks.items[hub].first_in != NO_INDEX; i++)
		if (i != graph->entry && graph->blocks.items[i].first_in == NO_INDEX)
			TRY(add_edge(graph, hub, i, true));
	return NULL;
}

struct error *flow_graph_build(struct flow_graph *graph, struct function_code *code)
{
	graph->blocks.count = graph->edges.count = 0;
	TRY(add_jumps(graph, code));
	TRY(add_blocks(graph, code));
	for (uint32_t i = 0; i < graph->edges.count; i++) {
		struct flow_edge *edge = &graph->edges.items[i];
		edge->from = graph->block_of.items[edge->from];
		edge->to = graph->block_of.items[edge->to];
		link_edge(graph, i);
	}
	TRY(add_fall_throughs(graph, code));
	return add_computed_gotos(graph, code);
}
