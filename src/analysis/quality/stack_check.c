#include "analysis/quality/stack_check.h"

#include "base/containers/huge_pages.h"
#include "base/text/text.h"
#include "process/frame_names.h"
#include "runtimes/python/names.h"

/* What a stack inherits from its callers. */
struct ancestry {
	uint32_t outermost; // its first stack with a frame, or its root
	bool is_root, is_inferred, is_sampled;
	bool is_beyond_cut; // it has only a script's frames, which were found without its callers
	bool has_evaluator, has_script;
};

void stack_check_fini(struct stack_check *check)
{
	free(check->stacks);
	free(check->weights);
	free(check->modules);
	vec_fini(&check->cuts);
	id_map_fini(&check->cut_index);
}

enum frame_fault {
	FRAME_IS_INFERRED = 1 << 0,
	FRAME_IS_UNNAMED = 1 << 1,
	FRAME_IS_EVALUATOR = 1 << 2
};

static void trace_ancestry(struct stack_check *check, uint8_t *faults)
{
	const struct profile *profile = check->profile;
	const struct profile_stack *stacks = profile->stacks.items;
	for (uint32_t i = 0; i < profile->frames.count; i++) {
		const struct profile_frame *frame = &profile->frames.items[i];
		faults[i] = frame_origin_is_inferred(frame->origin) ? FRAME_IS_INFERRED : 0;
		if (profile_function_at(profile, frame->location)->flags & PROFILE_FUNCTION_UNNAMED)
			faults[i] |= FRAME_IS_UNNAMED;
		if (text_equal(profile_text(profile,
					    location_outermost(profile, frame->location)->name),
			       PYTHON_EVALUATOR))
			faults[i] |= FRAME_IS_EVALUATOR;
	}
	for (uint32_t i = profile->stacks.count; i--;)
		if (check->stacks[i].is_sampled && stacks[i].parent != NO_INDEX)
			check->stacks[stacks[i].parent].is_sampled = true;
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		struct ancestry *own = &check->stacks[i];
		own->outermost = i;
		own->is_beyond_cut = own->is_root = stacks[i].parent == NO_INDEX;
		if (!own->is_sampled || own->is_root)
			continue;
		const struct ancestry *caller = &check->stacks[stacks[i].parent];
		uint32_t frame = stacks[i].frame;
		bool is_script = profile->frames.items[frame].origin == FRAME_SCRIPT;
		if (!caller->is_beyond_cut)
			own->outermost = caller->outermost;
		else if (!caller->is_root || is_script)
			own->is_beyond_cut = is_script || profile->frames.items[frame].origin ==
								  FRAME_FRAME_POINTER;
		own->has_evaluator = caller->has_evaluator || faults[frame] & FRAME_IS_EVALUATOR;
		own->has_script = caller->has_script || is_script;
		own->is_inferred = caller->is_inferred || faults[frame] & FRAME_IS_INFERRED;
		if (faults[frame] & FRAME_IS_UNNAMED)
			check->modules[profile->frames.items[frame].module].has_unnamed = true;
	}
}

static struct error *check_end(struct stack_check *check, uint32_t stack, struct verdict *verdict)
{
	const struct profile *profile = check->profile;
	struct profile_stack outermost = profile->stacks.items[check->stacks[stack].outermost];
	struct cut cut = {.module = NO_INDEX};
	if (outermost.parent != NO_INDEX)
		cut.module = profile->frames.items[outermost.frame].module;
	while (outermost.parent != NO_INDEX)
		outermost = profile->stacks.items[outermost.parent];
	cut.end = outermost.end;
	if (cut.end == STACK_COMPLETE) {
		verdict->traits |= 1 << QUALITY_COMPLETE;
		return NULL;
	}
	// Where the stack merely ran out, the module of its last frame is not to blame.
	if (cut.end == STACK_CUT_COPY_ENDED || cut.end == STACK_CUT_TOO_DEEP ||
	    cut.end == STACK_CUT_NOT_RECORDED || cut.end == STACK_CUT_DAMAGED)
		cut.module = NO_INDEX;
	uint32_t path = cut.module == NO_INDEX ? NO_INDEX : profile->modules.items[cut.module].path;
	uint64_t key = (uint64_t)cut.end << 32 | path;
	if (id_map_get(&check->cut_index, key) == NO_INDEX &&
	    !(id_map_set(&check->cut_index, key, check->cuts.count) && vec_push(&check->cuts, cut)))
		return error_no_memory();
	verdict->cut = id_map_get(&check->cut_index, key);
	return NULL;
}

static void check_leaf(const struct stack_check *check, uint32_t stack, struct verdict *verdict)
{
	const struct profile *profile = check->profile;
	for (struct profile_stack at = profile->stacks.items[stack]; at.parent != NO_INDEX;
	     at = profile->stacks.items[at.parent]) {
		const struct profile_frame *frame = &profile->frames.items[at.frame];
		uint32_t flags = profile_function_at(profile, frame->location)->flags;
		if (profile_module_is_state(profile, frame->module))
			continue;
		verdict->module = frame->module;
		if (!(flags & PROFILE_FUNCTION_UNNAMED))
			verdict->traits |= 1 << QUALITY_NAMED;
		if (profile->locations.items[frame->location].line)
			verdict->traits |= 1 << QUALITY_WITH_LINE;
		return;
	}
}

struct error *stack_check_judge(struct stack_check *check, uint32_t stack, struct verdict *out)
{
	const struct ancestry *ancestry = &check->stacks[stack];
	*out = (struct verdict){.traits = ancestry->is_inferred << QUALITY_INFERRED,
				.cut = NO_INDEX,
				.module = NO_INDEX,
				.lacks_script = ancestry->has_evaluator && !ancestry->has_script};
	check_leaf(check, stack, out);
	return check_end(check, stack, out);
}

static void add_verdict(struct stack_check *check, struct verdict verdict, uint64_t weight)
{
	for (enum quality_trait trait = 0; trait < QUALITY_TRAIT_COUNT; trait++)
		check->with_trait[trait] += verdict_has(verdict, trait) ? weight : 0;
	check->without_script += verdict.lacks_script ? weight : 0;
	if (verdict.cut < check->cuts.count)
		check->cuts.items[verdict.cut].weight += weight;
	if (verdict.module == NO_INDEX)
		return;
	struct module_unknowns *gaps = &check->modules[verdict.module];
	gaps->all += weight;
	gaps->unnamed += verdict_has(verdict, QUALITY_NAMED) ? 0 : weight;
	gaps->without_line += verdict_has(verdict, QUALITY_WITH_LINE) ? 0 : weight;
}

struct error *stack_check_run(struct stack_check *check)
{
	const struct profile *profile = check->profile;
	check->stacks = huge_pages_calloc(profile->stacks.count, sizeof(*check->stacks));
	check->weights = huge_pages_calloc(profile->stacks.count, sizeof(*check->weights));
	check->modules = huge_pages_calloc(profile->modules.count, sizeof(*check->modules));
	AUTO(free) uint8_t *faults = huge_pages_calloc(profile->frames.count, sizeof(*faults));
	if (!faults || !check->stacks || !check->weights || !check->modules)
		return error_no_memory();
	vec_each(total, &profile->totals) {
		if (!stack_check_covers(check, total))
			continue;
		check->whole += total->weight;
		check->stacks[total->activity.stack].is_sampled = true;
		check->weights[total->activity.stack] += total->weight;
	}
	trace_ancestry(check, faults);
	for (uint32_t stack = 0; stack < profile->stacks.count; stack++) {
		uint64_t weight = check->weights[stack];
		if (!weight)
			continue;
		struct verdict verdict;
		TRY(stack_check_judge(check, stack, &verdict));
		add_verdict(check, verdict, weight);
	}
	return NULL;
}
