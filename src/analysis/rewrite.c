#include "analysis/rewrite.h"

#include "analysis/groups.h"
#include "base/large.h"

/* The most functions in a cycle that is folded. */
enum { MAX_CYCLE = sizeof(uint64_t) };

struct rewriter {
	struct profile *profile;
	struct groups functions;  // when folding
	VEC(uint32_t) steps;	  // the frames that replace the old ones, outermost first
	VEC(uint32_t) first_step; // by old frame, with one more at the end
	VEC(uint32_t) group_of_frame;
	VEC(uint64_t) recent; // by new stack: a byte of each of its last groups, to rule cycles out
	__typeof__(((struct profile *)0)->stacks) old_stacks;
};

static void rewriter_fini(struct rewriter *rewriter)
{
	groups_fini(&rewriter->functions);
	vec_fini(&rewriter->steps);
	vec_fini(&rewriter->first_step);
	vec_fini(&rewriter->group_of_frame);
	vec_fini(&rewriter->recent);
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

/* Equal stacks are not joined, since every view does that anyway. */
static struct error *push(struct profile *profile, uint32_t *stack, uint32_t frame)
{
	if (!vec_push(&profile->stacks, (struct profile_stack){*stack, {frame}}))
		return error_no_memory();
	*stack = profile->stacks.count - 1;
	return NULL;
}

static struct error *push_remembering(struct rewriter *rewriter, uint32_t *stack, uint32_t frame)
{
	uint64_t before = *stack < rewriter->recent.count ? rewriter->recent.items[*stack] : 0;
	TRY(push(rewriter->profile, stack, frame));
	if (!vec_resize(&rewriter->recent, *stack + 1ULL))
		return error_no_memory();
	rewriter->recent.items[*stack] =
		before << 8 | (uint8_t)rewriter->group_of_frame.items[frame];
	return NULL;
}

/* Pushes a frame. Where the stack would then end in the same functions twice over, it keeps only
 * the inner turn of the cycle: no function loses any self or total time by that. */
static struct error *push_folding(struct rewriter *rewriter, uint32_t *stack, uint32_t frame)
{
	const struct profile_stack *stacks = rewriter->profile->stacks.items;
	const uint32_t *group_of = rewriter->group_of_frame.items;
	if (*stack >= rewriter->recent.count ||
	    !memchr(&rewriter->recent.items[*stack], (uint8_t)group_of[frame], MAX_CYCLE))
		return push_remembering(rewriter, stack, frame);
	uint32_t frames[2 * MAX_CYCLE] = {frame}, groups[2 * MAX_CYCLE] = {group_of[frame]};
	size_t depth = 1, cycle = 1;
	for (uint32_t at = *stack; depth < COUNT_OF(frames) && stacks[at].parent != NO_INDEX;
	     at = stacks[at].parent) {
		frames[depth] = stacks[at].frame;
		groups[depth++] = group_of[stacks[at].frame];
		if (depth % 2 == 0 &&
		    memcmp(groups, groups + depth / 2, depth / 2 * sizeof(*groups)) == 0) {
			cycle = depth / 2;
			*stack = stacks[at].parent;
			break;
		}
	}
	while (cycle--)
		TRY(push_remembering(rewriter, stack, frames[cycle]));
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
	uint64_t likely = rewriter.old_stacks.count + rewriter.old_stacks.count / 2ULL;
	if (!large_reserve(&profile->stacks, likely) ||
	    !large_reserve(&rewriter.recent, fold_recursion ? likely : 0))
		return error_no_memory();

	for (uint32_t i = 0; i < rewriter.old_stacks.count; i++) {
		struct profile_stack old = rewriter.old_stacks.items[i];
		uint32_t *stack = &new_stacks[i];
		if (old.parent == NO_INDEX) {
			*stack = NO_INDEX;
			TRY(push(profile, stack, old.end));
			continue;
		}
		*stack = new_stacks[old.parent];
		const uint32_t *first = &rewriter.first_step.items[old.frame];
		for (uint32_t step = first[0]; step < first[1]; step++) {
			uint32_t frame = rewriter.steps.items[step];
			TRY(fold_recursion ? push_folding(&rewriter, stack, frame)
					   : push(profile, stack, frame));
		}
	}
	return NULL;
}
