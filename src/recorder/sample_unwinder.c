#include "recorder/sample_unwinder.h"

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
		unwinder->lone_frame =
			(struct unwind_frame){sample->registers.value[ARCH_PC], FRAME_SAMPLED};
		*out = (struct unwind_stack){
			.frames = &unwinder->lone_frame, .count = 1, .end = STACK_CUT_32_BIT};
	} else {
		return unwinder_unwind(unwinder->unwinder, space, &sample->registers,
				       &sample->memory, out);
	}
	return NULL;
}
