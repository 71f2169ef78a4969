#include "process/loops/code_facts.h"

#include "base/stack_kinds.h"
#include "process/loops/sampled_work.h"
#include "process/loops/source_loops.h"

/* The function that is being read. */
struct function_facts {
	struct function_code code;
	struct source_loops loops;
	VEC(uint32_t) numbers; // by source loop: 1 more than its number in the batch, or 0
	uint32_t build_flag;
};

static void function_facts_fini(struct function_facts *function)
{
	function_code_fini(&function->code);
	source_loops_fini(&function->loops);
	vec_fini(&function->numbers);
}

/* A pragma can optimise one function of a unit, so the code must agree with the debug data. */
static uint32_t find_build_flag(const struct function_code *code)
{
	if (code->optimisation == OPTIMISATION_ON)
		return PROFILE_FUNCTION_OPTIMISED;
	enum code_style style = code->arch->code_style(&code->instructions.items[code->entry],
						       code->body_end - code->entry);
	enum code_style enough =
		code->optimisation == OPTIMISATION_OFF ? STYLE_PLAIN : STYLE_UNOPTIMISED;
	return style >= enough ? PROFILE_FUNCTION_UNOPTIMISED : 0;
}

static unsigned depth_of(const struct source_loops *loops, uint32_t loop)
{
	unsigned depth = 0;
	for (; loop != NO_INDEX; loop = loops->list.items[loop].parent)
		depth++;
	return depth;
}

static struct error *add_loop(struct code_batch *batch, struct function_facts *function,
			      uint32_t number, uint32_t *out)
{
	*out = number == NO_INDEX ? NO_INDEX : function->numbers.items[number] - 1;
	if (number == NO_INDEX || *out != NO_INDEX)
		return NULL;
	const struct source_loop *loop = &function->loops.list.items[number];
	const struct scope *scope = &function->loops.places.scopes.items[loop->scope];
	struct found_loop found = {.file = loop->line ? loop->file : NULL,
				   .line = loop->line,
				   .end_line = loop->end_line,
				   .start = loop->start,
				   .end = loop->end,
				   .has_inner = loop->has_inner,
				   .inline_depth = scope->depth,
				   .inlined_addr = scope->elf_addr};
	TRY(add_loop(batch, function, loop->parent, &found.parent));
	*out = batch->loops.count;
	function->numbers.items[number] = *out + 1;
	return vec_push(&batch->loops, found) ? NULL : error_no_memory();
}

static struct error *describe_frame(struct code_batch *batch, struct function_facts *function,
				    uint32_t instruction, struct frame_address *frame)
{
	frame->build_flag = function->build_flag;
	frame->work = PROFILE_WORK_OTHER;
	if (frame->origin == FRAME_SAMPLED)
		frame->work = sampled_work(&function->loops, instruction, &frame->vector_bits);
	uint32_t loop = frame->origin == FRAME_TAIL_CALL
				? NO_INDEX
				: source_loops_at(&function->loops, instruction);
	for (unsigned depth = depth_of(&function->loops, loop); depth > DEEPEST_NEST; depth--)
		loop = function->loops.list.items[loop].parent;
	return add_loop(batch, function, loop, &frame->loop);
}

static struct error *read_function(struct function_facts *function, uint64_t elf_addr)
{
	TRY(function_code_read(&function->code, elf_addr));
	if (!function->code.instructions.count)
		return NULL;
	TRY(source_loops_find(&function->loops, &function->code));
	function->build_flag = find_build_flag(&function->code);
	function->numbers.count = 0;
	return vec_resize(&function->numbers, function->loops.list.count) ? NULL
									  : error_no_memory();
}

struct error *code_facts_find(struct code_batch *batch)
{
	SCOPED(function_facts_fini)
	struct function_facts function = {
		.code = {.module = batch->module,
			 .arch = elf_image_arch(module_image(batch->module))}};
	for (struct frame_address *at = batch->frames; at < batch->frames + batch->count; at++) {
		if (function_code_find(&function.code, at->elf_addr) == NO_INDEX)
			TRY(read_function(&function, at->elf_addr));
		uint32_t instruction = function_code_find(&function.code, at->elf_addr);
		if (instruction != NO_INDEX)
			TRY(describe_frame(batch, &function, instruction, at));
	}
	return NULL;
}
