#include "recorder/stack_builder.h"

#include "base/containers/hash.h"
#include "recorder/pointer_chain.h"

void stack_builder_fini(struct stack_builder *builder)
{
	script_rows_fini(&builder->scripts);
	tail_calls_fini(&builder->tail_calls);
}

void stack_builder_forget_stacks(struct stack_builder *builder)
{
	memset(builder->stacks, 0, sizeof(builder->stacks));
	id_table_each(struct thread_rows, thread, &builder->rows->threads)
		thread->previous.frames.count = 0;
}

static struct error *intern_unknown_caller(struct profile_rows *rows, uint32_t *out)
{
	struct profile *profile = rows->profile;
	struct profile_function function = {0};
	struct profile_location location = {.caller = NO_INDEX};
	TRY(profile_rows_special_module(rows, SPECIAL_UNKNOWN, &function.module));
	TRY(profile_intern_frame(profile, function.module, 0, 0, FRAME_FRAME_POINTER, out));
	TRY(profile_intern_string(profile, "[caller unknown]", &function.name));
	TRY(profile_intern_function(profile, &function, &location.function));
	return profile_intern_location(profile, &location, &profile->frames.items[*out].location);
}

static uint64_t key_of(struct unwind_frame frame)
{
	return frame.runtime_addr ^ (uint64_t)frame.origin << 56;
}

static bool memo_holds(const struct memo *memo, uint64_t key, const struct address_space *space)
{
	return memo->key == key && memo->generation == (uint32_t)space->generation;
}

void stack_take_fingerprint(struct unwind_stack *stack)
{
	uint64_t hash = hash_u64(stack->end);
	for (size_t i = 0; i < stack->count; i++)
		hash = hash_u64(hash + key_of(stack->frames[i]));
	stack->fingerprint = hash;
}

static struct error *intern_user_frame(struct stack_builder *builder, struct process_rows *process,
				       const struct address_space *space, struct unwind_frame frame,
				       uint32_t *out)
{
	if (frame.origin == FRAME_SCRIPT)
		return script_rows_intern(&builder->scripts, builder->rows->profile, frame, out);
	uint64_t key = key_of(frame);
	struct memo *memo =
		&builder->frames[(key + space->generation) * UINT64_C(0x9e3779b97f4a7c15) >>
				 (64 - FRAME_MEMO_BITS)];
	*out = memo->row;
	if (memo_holds(memo, key, space))
		return NULL;

	struct profile_rows *rows = builder->rows;
	const struct mapping *mapping = address_space_find(space, frame.runtime_addr);
	uint32_t module;
	if (!mapping && frame.runtime_addr == STACK_UNKNOWN_CALLER &&
	    frame.origin == FRAME_FRAME_POINTER)
		return intern_unknown_caller(rows, out);
	TRY(mapping ? profile_rows_module(rows, process, mapping, &module)
		    : profile_rows_special_module(rows, SPECIAL_UNMAPPED, &module));
	if (mapping && mapping->is_anonymous && space->jit)
		return jit_frames_intern(&process->jit, space->jit, rows->profile, module,
					 frame.runtime_addr, frame.origin, out);
	uint32_t generation = 0;
	if (mapping && mapping->is_anonymous)
		TRY(perf_map_watch_generation(&process->perf_map, frame.runtime_addr, &generation));
	TRY(profile_intern_frame(rows->profile, module,
				 frame.runtime_addr - (mapping ? mapping->bias : 0), generation,
				 frame.origin, out));
	if (mapping && !mapping->is_anonymous) {
		module_registry_note_sampled(builder->modules, mapping->module_id);
		*memo = (struct memo){key, space->generation, *out};
	}
	return NULL;
}

static struct error *intern_link(struct stack_builder *builder, struct code_addr link,
				 uint32_t *out)
{
	if (!link.module)
		return intern_unknown_caller(builder->rows, out);
	uint32_t module;
	TRY(profile_rows_module(builder->rows, NULL, &(struct mapping){.module_id = link.module_id},
				&module));
	module_registry_note_sampled(builder->modules, link.module_id);
	return profile_intern_frame(builder->rows->profile, module, link.elf_addr, 0,
				    FRAME_TAIL_CALL, out);
}

/* Adds the functions that have jumped away between a frame, which ends the stack, and its callee.
 */
static struct error *add_tail_calls(struct stack_builder *builder,
				    const struct address_space *space, struct unwind_frame caller,
				    struct unwind_frame callee, uint32_t *stack)
{
	if (caller.origin != FRAME_TABLES || callee.origin == FRAME_SCRIPT)
		return NULL;
	uint64_t key = hash_pair(caller.runtime_addr, callee.runtime_addr);
	struct memo *memo = &builder->calls[(key + space->generation) % COUNT_OF(builder->calls)];
	if (!memo_holds(memo, key, space)) {
		*memo = (struct memo){key, space->generation, NO_INDEX};
		TRY(tail_calls_between(&builder->tail_calls, space, caller.runtime_addr,
				       callee.runtime_addr, &memo->row));
	}
	if (memo->row == NO_INDEX)
		return NULL;
	const struct tail_chain *chain = &builder->tail_calls.chains.items[memo->row];
	for (uint32_t i = 0, frame; i < chain->count; i++) {
		TRY(intern_link(builder, chain->links[i], &frame));
		TRY(profile_intern_call(builder->rows->profile, *stack, frame, stack));
	}
	return NULL;
}

static size_t count_unchanged(const struct thread_rows *thread, const struct unwind_stack *user)
{
	size_t count = 0, most = MIN(user->count, thread->previous.frames.count);
	for (; count < most; count++) {
		const struct remembered_frame *old = &thread->previous.frames.items[count];
		const struct unwind_frame *frame = &user->frames[user->count - 1 - count];
		if (old->runtime_addr != frame->runtime_addr || old->origin != frame->origin)
			break;
	}
	return count;
}

static struct error *add_user_frames(struct stack_builder *builder, struct thread_rows *thread,
				     const struct address_space *space,
				     const struct unwind_stack *user, uint32_t *stack)
{
	// Generated code changes without any change to its mapping.
	bool comparable = !space->jit && thread->previous.root == *stack &&
			  thread->previous.generation == space->generation;
	size_t unchanged = comparable ? count_unchanged(thread, user) : 0;
	thread->previous.root = *stack;
	thread->previous.generation = space->generation;
	thread->previous.frames.count = unchanged;
	if (unchanged)
		*stack = vec_last(&thread->previous.frames)->stack;

	for (size_t i = user->count - unchanged; i-- > 0;) {
		struct unwind_frame frame = user->frames[i];
		uint32_t interned;
		if (i + 1 < user->count)
			TRY(add_tail_calls(builder, space, user->frames[i + 1], frame, stack));
		TRY(intern_user_frame(builder, thread->process, space, frame, &interned));
		TRY(profile_intern_call(builder->rows->profile, *stack, interned, stack));
		if (!vec_push(&thread->previous.frames,
			      (struct remembered_frame){frame.runtime_addr, frame.origin, *stack}))
			return error_no_memory();
	}
	return NULL;
}

static struct error *add_kernel_frames(struct profile_rows *rows, const struct raw_sample *sample,
				       uint32_t *stack)
{
	uint32_t kernel, frame;
	TRY(profile_rows_special_module(rows, SPECIAL_KERNEL, &kernel));
	for (size_t i = sample->kernel_depth; i-- > 0;) {
		bool is_caller = i > 0;
		TRY(profile_intern_frame(rows->profile, kernel, sample->kernel_chain[i] - is_caller,
					 0, is_caller ? FRAME_KERNEL_CHAIN : FRAME_SAMPLED,
					 &frame));
		TRY(profile_intern_call(rows->profile, *stack, frame, stack));
	}
	return NULL;
}

static struct error *intern_user_stack(struct stack_builder *builder, struct thread_rows *thread,
				       const struct address_space *space,
				       const struct unwind_stack *user, uint32_t *out)
{
	struct memo *memo = &builder->stacks[(user->fingerprint + space->generation) %
					     COUNT_OF(builder->stacks)];
	*out = memo->row;
	if (user->fingerprint && !space->jit && memo_holds(memo, user->fingerprint, space))
		return NULL;
	TRY(profile_intern_root(builder->rows->profile, user->end, out));
	TRY(add_user_frames(builder, thread, space, user, out));
	// An address that is in no mapping yet can be in one by the next sample.
	if (user->end == STACK_CUT_UNMAPPED)
		thread->previous.frames.count = 0;
	else if (user->fingerprint)
		*memo = (struct memo){user->fingerprint, space->generation, *out};
	return NULL;
}

struct error *stack_build(struct stack_builder *builder, struct thread_rows *thread,
			  const struct address_space *space, const struct unwind_stack *user,
			  const struct raw_sample *sample, uint32_t *out)
{
	TRY(intern_user_stack(builder, thread, space, user, out));
	return sample->kernel_depth ? add_kernel_frames(builder->rows, sample, out) : NULL;
}
