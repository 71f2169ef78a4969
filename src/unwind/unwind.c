#include "unwind/unwind.h"

#include <sys/mman.h>

#include "base/containers/vec.h"
#include "unwind/walk.h"

#define FIRST_FETCH_SIZE 8192

/* Callers lie higher up, except where a signal or a coroutine changes stacks. */
#define MAX_STACK_CHANGES 64

/* Mapped, so that it is aligned and zeroed, and a short run touches little of it. */
struct large_parts {
	struct unwind_cache cache;
	uint8_t fetch_buffer[WALK_FETCH_BUFFER_SIZE];
};

/* On the heap, where a leak checker in the host program looks for the pointer to the frames. */
struct unwind_workspace {
	struct large_parts *large;
	VEC(struct unwind_frame) frames;
};

struct error *unwind_workspace_new(struct unwind_workspace **out)
{
	AUTO(free) struct unwind_workspace *workspace = calloc(1, sizeof(*workspace));
	if (!workspace)
		return error_no_memory();
	workspace->large = mmap(NULL, sizeof(*workspace->large), PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (workspace->large == MAP_FAILED)
		return error_no_memory();
	*out = TAKE(workspace);
	return NULL;
}

void unwind_workspace_free(struct unwind_workspace *workspace)
{
	if (!workspace)
		return;
	vec_fini(&workspace->frames);
	munmap(workspace->large, sizeof(*workspace->large));
	free(workspace);
}

static bool step_after_clone(struct walk *walk, const struct unwind_rule *rule)
{
	uint64_t result;
	if (walk_register(walk, walk->arch->result_register, &result) && result == 0)
		return walk_stop(walk, STACK_COMPLETE);
	return walk_follow_offsets(walk, rule);
}

/* A trampoline's stack may end where its return address would be. */
static bool step_by_offsets(struct walk *walk, const struct unwind_rule *rule)
{
	if (walk_follow_offsets(walk, rule))
		return true;
	if (rule_has_cfa_of(rule, &walk->arch->at_entry) &&
	    walk_is_in_trampoline(walk, walk_here(walk)))
		walk->end = STACK_COMPLETE;
	return false;
}

static bool step_by_kind(struct walk *walk, const struct unwind_rule *rule)
{
	switch (rule->kind) {
	case RULE_OFFSETS:
		return step_by_offsets(walk, rule);
	case RULE_SCALED:
		return walk_step_by_scaled_offsets(walk, rule);
	case RULE_ROW:
		return walk_step_by_row(walk);
	case RULE_SIGNAL:
		return walk_step_over_signal(walk);
	case RULE_CLONE:
		return step_after_clone(walk, rule);
	case RULE_GUESS:
		return walk_step_by_guess(walk, rule);
	case RULE_GO:
		return walk_step_in_go(walk, rule);
	case RULE_GO_SWITCH:
		return walk_step_over_go_switch(walk, rule);
	default:
		return walk_stop(walk, rule->end);
	}
}

/* The rule is a copy because the questions that a step asks can evict the original. */
static bool step(struct walk *walk, struct unwind_rule rule)
{
	if (!step_by_kind(walk, &rule)) {
		if (walk_lacks_link_register(walk, &rule))
			return walk_step_past_caller(walk, &rule);
		if (!walk_lacks_frame_pointer(walk) || !walk_infer_frame_pointer(walk) ||
		    !step_by_kind(walk, &rule))
			return false;
		walk->origin = FRAME_INSTRUCTIONS;
	}
	if (rule.flags & RULE_CALLER_INTERRUPTED) {
		walk->is_interrupted = true;
		walk->origin = FRAME_INTERRUPTED;
	}
	return true;
}

static inline const struct unwind_rule *find_rule(struct walk *walk)
{
	static const struct unwind_rule unmapped = {.kind = RULE_END, .end = STACK_CUT_UNMAPPED};
	enum unwind_question question = walk->is_interrupted ? ASK_RULE : ASK_CALLER_RULE;

	if (UNLIKELY(walk->pc >> ARCH_ADDRESS_BITS))
		return &unmapped;
	return &unwind_cache_ask(walk->cache, walk->source, question, walk->pc)->rule;
}

/* For a "return address" that may be none. One outside all code is junk, and no frame. */
static bool is_caller(struct walk *walk, struct walk_place callee)
{
	if (walk_is_in_fiber_entry(walk, callee, walk->sp, walk->pc))
		return walk_stop(walk, STACK_COMPLETE);

	const struct unwind_rule *rule = find_rule(walk);
	return rule->kind != RULE_END || walk_stop(walk, rule->end);
}

static bool add_unknown_caller(struct walk *walk, struct unwind_workspace *workspace, uint64_t sp)
{
	struct unwind_frame frame = unknown_caller;

	frame.sp = sp;
	walk->has_passed_caller = false;
	return vec_push(&workspace->frames, frame);
}

/* False without memory. */
FOR_EACH_ARCH bool collect_frames(struct walk *walk, enum arch_id arch,
				  struct unwind_workspace *workspace)
{
	const size_t count = arch == ARCH_X86_64 ? X86_64_REGISTER_COUNT : ARCH_REGISTER_COUNT;
	struct walk_place place = {0};

	memcpy(walk->registers.value, walk->sampled->value, count * sizeof(uint64_t));
	walk->registers.known = walk->sampled->known & (REGISTER_BIT(count) - 1);
	walk->registers.saved = 0;
	for (unsigned stack_changes = 0;;) {
		const struct unwind_rule *rule = find_rule(walk);

		if (UNLIKELY(rule->end == STACK_CUT_UNMAPPED || rule->is_dead_end) &&
		    !walk->is_interrupted) {
			if (!is_caller(walk, place))
				return true;
			rule = find_rule(walk); // the questions may have evicted it
		}
		place = walk_here(walk);
		uint64_t pc = place.pc, sp = place.sp;
		struct unwind_frame frame = {
			rule->flags & RULE_NOT_CALLING ? pc : walk_lookup_addr(walk),
			walk->origin,
			sp,
		};

		if (UNLIKELY(workspace->frames.count == UNWIND_MAX_FRAMES))
			return !walk_stop(walk, STACK_CUT_TOO_DEEP);
		if (!vec_push(&workspace->frames, frame))
			return false;

		bool is_plain = rule->kind == RULE_OFFSETS;
		if (UNLIKELY(!is_plain || !walk_step_by_offsets(walk, arch, rule))) {
			if (!step(walk, *rule))
				return true;
			if (walk->has_passed_caller && !add_unknown_caller(walk, workspace, sp))
				return false;
		}
		if (UNLIKELY(walk->sp <= sp) &&
		    ((walk->sp == sp && walk->pc == pc) || ++stack_changes > MAX_STACK_CHANGES))
			return !walk_stop(walk, STACK_CUT_BAD_TABLES);
	}
}

/* Takes back the inferences of a walk that did not come to an entry. */
static void settle_cut(const struct walk *walk, struct unwind_stack *stack)
{
	size_t certain = 1;
	while (certain < stack->count && !frame_origin_is_inferred(stack->frames[certain].origin))
		certain++;

	bool is_out_of_reach =
		stack->end == STACK_CUT_COPY_ENDED || stack->end == STACK_CUT_TOO_DEEP ||
		(stack->end == STACK_CUT_NO_REGISTER && !(walk->sampled->known >> ARCH_FP & 1));
	if (certain < stack->count && !is_out_of_reach)
		stack->end = STACK_CUT_NO_TABLES;
	stack->count = certain;

	// The register may not have been popped, but saved in the red zone by a leaf.
	if (walk->assumed_restored && !walk->memory->fetch &&
	    (stack->end == STACK_CUT_UNMAPPED || stack->end == STACK_CUT_BAD_TABLES))
		stack->end = STACK_CUT_COPY_ENDED;
}

struct error *unwind(struct unwind_workspace *workspace, const struct unwind_source *source,
		     const struct unwind_registers *registers, const struct unwind_memory *memory,
		     struct unwind_stack *out)
{
	// Field by field, since an initializer would clear all the registers first.
	struct walk walk;
	walk.pc = registers->value[ARCH_PC];
	walk.sp = registers->value[ARCH_SP];
	walk.origin = FRAME_SAMPLED;
	walk.is_interrupted = true;
	walk.window = walk_window_over(memory->window, memory->window_size, memory->window_addr);
	walk.end = STACK_COMPLETE;
	walk.assumed_restored = false;
	walk.frameless_sp = 0;
	walk.has_passed_caller = false;
	walk.next_fetch_size = FIRST_FETCH_SIZE;
	walk.arch = arch_of(registers->arch);
	walk.sampled = registers;
	walk.memory = memory;
	walk.source = source;
	walk.cache = &workspace->large->cache;
	walk.fetch_buffer = workspace->large->fetch_buffer;

	workspace->frames.count = 0;
	if (!(registers->arch == ARCH_AARCH64 ? collect_frames(&walk, ARCH_AARCH64, workspace)
					      : collect_frames(&walk, ARCH_X86_64, workspace)))
		return error_no_memory();
	*out = (struct unwind_stack){.frames = workspace->frames.items,
				     .count = workspace->frames.count,
				     .end = walk.end};
	if (out->end != STACK_COMPLETE)
		settle_cut(&walk, out);
	return NULL;
}
