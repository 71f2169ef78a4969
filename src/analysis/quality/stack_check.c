#include "analysis/quality/stack_check.h"

#include "base/containers/huge_pages.h"
#include "base/text/text.h"
#include "runtimes/python/names.h"

/* What a frame is. Stacks inherit the first three. */
enum frame_trait {
	IS_INFERRED = 1 << 0,
	IS_EVALUATOR = 1 << 1,
	IS_SCRIPT = 1 << 2,
	INHERITED = IS_INFERRED | IS_EVALUATOR | IS_SCRIPT,
	IS_UNNAMED = 1 << 3,
	HAS_LINE = 1 << 4,
	IS_STATE = 1 << 5,
	IS_BY_FRAME_POINTER = 1 << 6,
};

/* What a stack is besides. */
enum stack_trait {
	IS_SAMPLED = 1 << 3,
	IS_ROOT = 1 << 4,
	IS_BEYOND_CUT =
		1 << 5, // it has only a script's frames, which were found without its callers
};

void stack_check_fini(struct stack_check *check)
{
	free(check->frame_traits);
	free(check->stack_traits);
	free(check->outermost);
	free(check->modules);
	vec_fini(&check->cuts);
	id_map_fini(&check->cut_index);
}

static uint8_t traits_of(const struct profile *profile, const struct profile_frame *frame)
{
	const char *name =
		profile_text(profile, profile_outermost_function(profile, frame->location)->name);
	uint32_t flags = profile_function_at(profile, frame->location)->flags;
	return (frame_origin_is_inferred(frame->origin) ? IS_INFERRED : 0) |
	       (text_equal(name, PYTHON_EVALUATOR) ? IS_EVALUATOR : 0) |
	       (frame->origin == FRAME_SCRIPT ? IS_SCRIPT : 0) |
	       (flags & PROFILE_FUNCTION_UNNAMED ? IS_UNNAMED : 0) |
	       (profile->locations.items[frame->location].line ? HAS_LINE : 0) |
	       (profile_module_is_state(profile, frame->module) ? IS_STATE : 0) |
	       (frame->origin == FRAME_FRAME_POINTER ? IS_BY_FRAME_POINTER : 0);
}

static void trace_ancestry(struct stack_check *check)
{
	const struct profile *profile = check->profile;
	const struct profile_stack *stacks = profile->stacks.items;
	uint8_t *traits = check->stack_traits;
	for (uint32_t i = profile->stacks.count; i--;)
		if (stacks[i].parent != NO_INDEX)
			traits[stacks[i].parent] |= traits[i];
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		check->outermost[i] = i;
		if (stacks[i].parent == NO_INDEX)
			traits[i] = IS_ROOT | IS_BEYOND_CUT;
		if (traits[i] != IS_SAMPLED)
			continue;
		uint8_t caller = traits[stacks[i].parent],
			frame = check->frame_traits[stacks[i].frame];
		traits[i] = (caller | frame) & INHERITED;
		if (!(caller & IS_BEYOND_CUT))
			check->outermost[i] = check->outermost[stacks[i].parent];
		else if (frame & IS_SCRIPT || (frame & IS_BY_FRAME_POINTER && !(caller & IS_ROOT)))
			traits[i] |= IS_BEYOND_CUT;
		if (frame & IS_UNNAMED)
			check->modules[profile->frames.items[stacks[i].frame].module].has_unnamed =
				true;
	}
}

static struct error *check_end(struct stack_check *check, uint32_t stack, struct verdict *verdict)
{
	const struct profile *profile = check->profile;
	struct profile_stack outermost = profile->stacks.items[check->outermost[stack]];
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
	struct profile_stack at = profile->stacks.items[stack];
	for (; at.parent != NO_INDEX; at = profile->stacks.items[at.parent]) {
		uint8_t frame = check->frame_traits[at.frame];
		if (frame & IS_STATE)
			continue;
		verdict->module = profile->frames.items[at.frame].module;
		verdict->traits |= (frame & IS_UNNAMED ? 0 : 1 << QUALITY_NAMED) |
				   (frame & HAS_LINE ? 1 << QUALITY_WITH_LINE : 0);
		return;
	}
	// A filter has hidden every frame, which is no lack of a name.
	if (at.end == STACK_COMPLETE)
		verdict->traits |= 1 << QUALITY_NAMED | 1 << QUALITY_WITH_LINE;
}

struct error *stack_check_judge(struct stack_check *check, uint32_t stack, struct verdict *out)
{
	uint8_t traits = check->stack_traits[stack];
	*out = (struct verdict){.traits = traits & IS_INFERRED ? 1 << QUALITY_INFERRED : 0,
				.cut = NO_INDEX,
				.module = NO_INDEX,
				.lacks_script = traits & IS_EVALUATOR && !(traits & IS_SCRIPT)};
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
	check->frame_traits = huge_pages_calloc(profile->frames.count, sizeof(uint8_t));
	check->stack_traits = huge_pages_calloc(profile->stacks.count, sizeof(uint8_t));
	check->outermost = huge_pages_calloc(profile->stacks.count, sizeof(*check->outermost));
	check->modules = huge_pages_calloc(profile->modules.count, sizeof(*check->modules));
	if (!check->frame_traits || !check->stack_traits || !check->outermost || !check->modules)
		return error_no_memory();
	for (uint32_t i = 0; i < profile->frames.count; i++)
		check->frame_traits[i] = traits_of(profile, &profile->frames.items[i]);
	vec_each(total, &profile->totals)
		if (stack_check_covers(check, total))
			check->stack_traits[total->activity.stack] = IS_SAMPLED;
	trace_ancestry(check);
	vec_each(total, &profile->totals) {
		if (!stack_check_covers(check, total))
			continue;
		struct verdict verdict;
		TRY(stack_check_judge(check, total->activity.stack, &verdict));
		add_verdict(check, verdict, total->weight);
		check->whole += total->weight;
	}
	return NULL;
}
