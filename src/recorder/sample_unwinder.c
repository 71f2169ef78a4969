#include "recorder/sample_unwinder.h"

#include "os/procfs.h"
#include "runtimes/scripts/script_walk.h"

struct error *sample_unwinder_init(struct sample_unwinder *unwinder,
				   const struct sample_unwinder *sibling)
{
	TRY(unwinder_new(&unwinder->unwinder));
	if (sibling)
		unwinder_share_tables(unwinder->unwinder, sibling->unwinder);
	return NULL;
}

void sample_unwinder_fini(struct sample_unwinder *unwinder)
{
	unwinder_free(unwinder->unwinder);
	pointer_chain_fini(&unwinder->chain);
	if (unwinder->scripts)
		script_walk_fini(unwinder->scripts);
	free(unwinder->scripts);
}

/* Within exec and exit, the kernel runs for a process that has no stack. */
static bool has_user_state(const struct address_space *space, const struct raw_sample *sample)
{
	if (!sample->registers.known)
		return false;
	return !sample->kernel_depth ||
	       (sample->memory.window_size &&
		address_space_find(space, sample->registers.value[ARCH_PC]));
}

struct error *sample_unwind(struct sample_unwinder *unwinder, const struct address_space *space,
			    const struct raw_sample *sample, struct unwind_stack *out)
{
	if (sample->stack) {
		*out = *sample->stack;
	} else if (sample->user_depth) {
		return pointer_chain_check(&unwinder->chain, space, sample->user_chain,
					   sample->user_depth, out);
	} else if (!has_user_state(space, sample)) {
		*out = (struct unwind_stack){.end = STACK_CUT_NO_USER_STATE};
	} else if (sample->is_32bit) {
		unwinder->lone_frame = (struct unwind_frame){
			.runtime_addr = sample->registers.value[ARCH_PC], .origin = FRAME_SAMPLED};
		*out = (struct unwind_stack){
			.frames = &unwinder->lone_frame, .count = 1, .end = STACK_CUT_32_BIT};
	} else {
		TRY(unwinder_unwind(unwinder->unwinder, space, &sample->registers, &sample->memory,
				    out));
		out->may_run_script = script_walk_is_needed(space, out);
	}
	return NULL;
}

struct error *sample_add_scripts(struct sample_unwinder *unwinder,
				 const struct address_space *space, uint32_t tid,
				 struct unwind_stack *stack)
{
	unwinder->scripts = unwinder->scripts ?: calloc(1, sizeof(*unwinder->scripts));
	if (!unwinder->scripts)
		return error_no_memory();
	unwinder->scripts->memory.read = procfs_read_ranges;
	return script_walk_extend(unwinder->scripts, space, tid, stack);
}
