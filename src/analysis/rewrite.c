#include "analysis/rewrite.h"

#include "analysis/groups.h"

/* The most functions in a cycle that is folded. */
enum { MAX_CYCLE = 8 };

struct rewriter {
	struct profile *profile;
	struct groups functions;  // when folding
	VEC(uint32_t) steps;	  // the frames that replace the old ones, outermost first
	VEC(uint32_t) first_step; // by old frame, with one more at the end
	VEC(uint32_t) group_of_frame;
	VEC(uint32_t) group_of_stack; // of the new ones
	__typeof__(((struct profile *)0)->stacks) old_stacks;
};

static void rewriter_fini(struct rewriter *rewriter)
{
	groups_fini(&rewriter->functions);
	vec_fini(&rewriter->steps);
	vec_fini(&rewriter->first_step);
	vec_fini(&rewriter->group_of_frame);
	vec_fini(&rewriter->group_of_stack);
	vec_fini(&rewriter->old_stacks);
}

void rewrite_without_inlines(struct profile *profile)
{
	uint32_t chain[PROFILE_MAX_CHAIN];
	vec_each(frame, &profile->frames)
		frame->location = chain[profile_chain(profile, frame->location, chain) - 1];
}

/* Adds a frame that holds one link of another's inline chain. */
static struct error *split_off(struct profile *profile, uint32_t frame, uint32_t link)
{
	struct profile_frame part = profile->frames.items[frame];
	struct profile_location location = profile->locations.items[link];
	part.is_inlined = location.caller != NO_INDEX;
	location.caller = NO_INDEX;
	TRY(profile_intern_location(profile, &location, &part.location));
	return vec_push(&profile->frames, part) ? NULL : error_no_memory();
}

static struct error *plan_frame(struct rewriter *rewriter, uint32_t frame, const bool *hidden,
				bool split_always)
{
	struct profile *profile = rewriter->profile;
	uint32_t chain[PROFILE_MAX_CHAIN];
	size_t length = profile_chain(profile, profile->frames.items[frame].location, chain);
	bool split = split_always && length > 1;
	for (size_t i = 0; i < length; i++)
		split |= hidden[profile->locations.items[chain[i]].function];
	if (!split)
		return vec_push(&rewriter->steps, frame) ? NULL : error_no_memory();
	while (length--) {
		if (hidden[profile->locations.items[chain[length]].function])
			continue;
		TRY(split_off(profile, frame, chain[length]));
		if (!vec_push(&rewriter->steps, profile->frames.count - 1))
			return error_no_memory();
	}
	return NULL;
}

static struct error *plan_frames(struct rewriter *rewriter, const bool *hidden, bool fold)
{
	struct profile *profile = rewriter->profile;
	uint32_t count = profile->frames.count;
	if (!vec_resize(&rewriter->first_step, count + 1ULL))
		return error_no_memory();
	for (uint32_t frame = 0; frame < count; frame++) {
		TRY(plan_frame(rewriter, frame, hidden, fold));
		rewriter->first_step.items[frame + 1] = rewriter->steps.count;
	}
	if (!fold)
		return NULL;
	TRY(groups_init(&rewriter->functions, profile, GROUP_BY_FUNCTION));
	vec_each(frame, &profile->frames)
		if (!vec_push(&rewriter->group_of_frame, rewriter->functions.of[frame->location]))
			return error_no_memory();
	return NULL;
}

/* Pushes a frame. Where the stack would then end in the same functions twice over, it keeps only
 * the inner turn of the cycle: no function loses any self or total time by that. */
static struct error *push_folding(struct rewriter *rewriter, uint32_t *stack, uint32_t frame)
{
	const struct profile_stack *stacks = rewriter->profile->stacks.items;
	uint32_t frames[2 * MAX_CYCLE] = {frame}, parents[2 * MAX_CYCLE] = {*stack};
	uint32_t groups[2 * MAX_CYCLE] = {rewriter->group_of_frame.items[frame]};
	size_t depth = 1, cycle = 0;
	for (uint32_t at = *stack;
	     !cycle && depth < COUNT_OF(frames) && stacks[at].parent != NO_INDEX;
	     at = stacks[at].parent) {
		frames[depth] = stacks[at].frame;
		parents[depth] = stacks[at].parent;
		groups[depth++] = rewriter->group_of_stack.items[at];
		if (depth % 2 == 0 && groups[0] == groups[depth / 2] &&
		    memcmp(groups, groups + depth / 2, depth / 2 * sizeof(*groups)) == 0)
			cycle = depth / 2;
	}
	if (cycle)
		*stack = parents[2 * cycle - 1];
	for (size_t i = MAX(cycle, 1); i--;) {
		TRY(profile_intern_call(rewriter->profile, *stack, frames[i], stack));
		if (!vec_resize(&rewriter->group_of_stack, rewriter->profile->stacks.count))
			return error_no_memory();
		rewriter->group_of_stack.items[*stack] = groups[i];
	}
	return NULL;
}

struct error *rewrite_stacks(struct profile *profile, const bool *hidden, bool fold_recursion,
			     uint32_t *new_stacks)
{
	SCOPED(rewriter_fini) struct rewriter rewriter = {profile};
	TRY(plan_frames(&rewriter, hidden, fold_recursion));
	rewriter.old_stacks = profile->stacks;
	memset(&profile->stacks, 0, sizeof(profile->stacks));
	profile_drop_indices(profile);

	for (uint32_t i = 0; i < rewriter.old_stacks.count; i++) {
		struct profile_stack old = rewriter.old_stacks.items[i];
		uint32_t *stack = &new_stacks[i];
		if (old.parent == NO_INDEX) {
			TRY(profile_intern_root(profile, old.end, stack));
			continue;
		}
		*stack = new_stacks[old.parent];
		const uint32_t *first = &rewriter.first_step.items[old.frame];
		for (uint32_t step = first[0]; step < first[1]; step++) {
			uint32_t frame = rewriter.steps.items[step];
			TRY(fold_recursion ? push_folding(&rewriter, stack, frame)
					   : profile_intern_call(profile, *stack, frame, stack));
		}
	}
	return NULL;
}
