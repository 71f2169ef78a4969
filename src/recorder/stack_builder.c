#include "recorder/stack_builder.h"

#include "process/jit_code.h"

static struct error *intern_unknown_caller(struct module_registry *modules, uint32_t *out)
{
	struct profile *profile = modules->profile;
	struct profile_function function = {0};
	struct profile_location location = {.caller = NO_INDEX};
	TRY(module_registry_special(modules, "[unknown]", PROFILE_MODULE_UNKNOWN,
				    &function.module));
	TRY(profile_intern_frame(profile, function.module, 0, 0, FRAME_FRAME_POINTER, out));
	TRY(profile_intern_string(profile, "[caller unknown]", &function.name));
	TRY(profile_intern_function(profile, &function, &location.function));
	return profile_intern_location(profile, &location, &profile->frames.items[*out].location);
}

static struct error *intern_user_frame(struct stack_builder *builder, struct address_space *space,
				       struct unwind_frame frame, uint32_t *out)
{
	uint64_t key = frame.runtime_addr ^ (uint64_t)frame.origin << 56;
	struct frame_memo *memo =
		&builder->memo[(key + space->generation) * UINT64_C(0x9e3779b97f4a7c15) >>
			       (64 - FRAME_MEMO_BITS)];
	*out = memo->frame;
	if (memo->key == key && memo->generation == (uint32_t)space->generation)
		return NULL;

	struct module_registry *modules = builder->modules;
	const struct mapping *mapping = address_space_find(space, frame.runtime_addr);
	if (!mapping && frame.runtime_addr == STACK_UNKNOWN_CALLER &&
	    frame.origin == FRAME_FRAME_POINTER)
		return intern_unknown_caller(modules, out);
	if (!mapping) {
		uint32_t unknown;
		TRY(module_registry_special(modules, "[unmapped]", PROFILE_MODULE_UNKNOWN,
					    &unknown));
		return profile_intern_frame(modules->profile, unknown, frame.runtime_addr, 0,
					    frame.origin, out);
	}
	if (mapping->is_anonymous && space->jit)
		return jit_code_intern_frame(space->jit, modules->profile, mapping->module_row,
					     frame.runtime_addr, frame.origin, out);
	module_registry_note_sampled(modules, mapping->module_row);
	TRY(profile_intern_frame(modules->profile, mapping->module_row,
				 frame.runtime_addr - mapping->bias, 0, frame.origin, out));
	if (!mapping->is_anonymous)
		*memo = (struct frame_memo){key, space->generation, *out};
	return NULL;
}

static size_t count_unchanged(const struct task_thread *thread, const struct unwind_stack *user)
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

static struct error *add_user_frames(struct stack_builder *builder, struct task_thread *thread,
				     const struct unwind_stack *user, uint32_t *stack)
{
	struct address_space *space = &thread->process->space;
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
		TRY(intern_user_frame(builder, space, frame, &interned));
		TRY(profile_intern_call(builder->modules->profile, *stack, interned, stack));
		if (!vec_push(&thread->previous.frames,
			      (struct remembered_frame){frame.runtime_addr, frame.origin, *stack}))
			return error_no_memory();
	}
	return NULL;
}

static struct error *add_kernel_frames(struct module_registry *modules,
				       const struct raw_sample *sample, uint32_t *stack)
{
	uint32_t kernel, frame;
	TRY(module_registry_special(modules, "[kernel]", PROFILE_MODULE_KERNEL, &kernel));
	for (size_t i = sample->kernel_depth; i-- > 0;) {
		bool is_caller = i > 0;
		TRY(profile_intern_frame(modules->profile, kernel,
					 sample->kernel_chain[i] - is_caller, 0,
					 is_caller ? FRAME_KERNEL_CHAIN : FRAME_SAMPLED, &frame));
		TRY(profile_intern_call(modules->profile, *stack, frame, stack));
	}
	return NULL;
}

struct error *stack_build(struct stack_builder *builder, struct task_thread *thread,
			  const struct unwind_stack *user, const struct raw_sample *sample,
			  uint32_t *out)
{
	TRY(profile_intern_root(builder->modules->profile, user->end, out));
	TRY(add_user_frames(builder, thread, user, out));
	// An address that is in no mapping yet can be in one by the next sample.
	if (user->end == STACK_CUT_UNMAPPED)
		thread->previous.frames.count = 0;
	return sample->kernel_depth ? add_kernel_frames(builder->modules, sample, out) : NULL;
}
