#include "analysis/filter/rewrite.h"

#include "analysis/calls/groups.h"
#include "analysis/view.h"
#include "base/containers/huge_pages.h"

/* The most functions in a cycle that is folded. */
enum { MAX_CYCLE = sizeof(uint64_t) };

/* A frame that replaces a part of an old one. */
struct step {
	uint32_t frame;	     // NO_INDEX for a root that is hidden
	uint32_t group : 31; // its function, when folding
	uint32_t is_root : 1;
};

struct rewriter {
	struct profile *profile;
	struct rewrite_rules rules;
	VEC(struct step) steps;	  // outermost first
	VEC(uint32_t) first_step; // by old frame, with one more at the end
	VEC(uint32_t) group_of_frame;
	VEC(uint64_t) recent; // by new stack: a byte of each of its last groups, to rule cycles out
	__typeof__(((struct profile *)0)->stacks) old_stacks;
};

static void rewriter_fini(struct rewriter *rewriter)
{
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

static struct error *plan_frame(struct rewriter *rewriter, uint32_t frame)
{
	struct profile *profile = rewriter->profile;
	const bool *hidden = rewriter->rules.hidden, *roots = rewriter->rules.roots;
	uint32_t chain[PROFILE_MAX_CHAIN];
	size_t length = profile_chain(profile, profile->frames.items[frame].location, chain);
	bool split = rewriter->rules.folds_recursion && length > 1;
	for (size_t i = 0; i < length; i++) {
		uint32_t function = profile->locations.items[chain[i]].function;
		split |= hidden[function] || (roots && roots[function]);
	}
	if (!split)
		return vec_push(&rewriter->steps, (struct step){.frame = frame})
			       ? NULL
			       : error_no_memory();
	while (length--) {
		uint32_t function = profile->locations.items[chain[length]].function;
		struct step step = {.frame = hidden[function] ? NO_INDEX : profile->frames.count,
				    .is_root = roots && roots[function]};
		if (!hidden[function])
			TRY(split_off(profile, frame, chain[length]));
		if ((!hidden[function] || step.is_root) && !vec_push(&rewriter->steps, step))
			return error_no_memory();
	}
	return NULL;
}

static struct error *plan_frames(struct rewriter *rewriter)
{
	struct profile *profile = rewriter->profile;
	uint32_t count = profile->frames.count;
	if (!vec_resize(&rewriter->first_step, count + 1ULL))
		return error_no_memory();
	for (uint32_t frame = 0; frame < count; frame++) {
		TRY(plan_frame(rewriter, frame));
		rewriter->first_step.items[frame + 1] = rewriter->steps.count;
	}
	if (!rewriter->rules.folds_recursion)
		return NULL;
	SCOPED(groups_fini) struct groups functions = {0};
	TRY(groups_init(&functions, profile, GROUP_BY_FUNCTION));
	vec_each(frame, &profile->frames)
		if (!vec_push(&rewriter->group_of_frame, functions.of[frame->location]))
			return error_no_memory();
	vec_each(step, &rewriter->steps)
		if (step->frame != NO_INDEX)
			step->group = rewriter->group_of_frame.items[step->frame];
	return NULL;
}

/* Equal stacks are not joined, since every view does that anyway. False without memory. */
static inline bool push(struct profile *profile, uint32_t *stack, uint32_t frame)
{
	struct profile_stack row = {*stack, {frame}};
	*stack = profile->stacks.count;
	return vec_push(&profile->stacks, row);
}

static inline bool push_remembering(struct rewriter *rewriter, uint32_t *stack, struct step step)
{
	uint64_t before = *stack == NO_INDEX ? 0 : rewriter->recent.items[*stack];
	return push(rewriter->profile, stack, step.frame) &&
	       vec_push(&rewriter->recent, before << 8 | (uint8_t)step.group);
}

static inline bool has_byte(uint64_t word, uint8_t byte)
{
	const uint64_t ones = 0x0101010101010101;
	word ^= byte * ones;
	return (word - ones) & ~word & ones << 7;
}

/* Pushes a frame. Where the stack would then end in the same functions twice over, it keeps only
 * the inner turn of the cycle: no function loses any self or total time by that. */
static bool push_turn(struct rewriter *rewriter, uint32_t *stack, struct step step)
{
	const struct profile_stack *stacks = rewriter->profile->stacks.items;
	uint32_t frames[2 * MAX_CYCLE] = {step.frame}, groups[2 * MAX_CYCLE] = {step.group};
	size_t depth = 1, cycle = 1;
	for (uint32_t at = *stack; depth < COUNT_OF(frames) && stacks[at].parent != NO_INDEX;
	     at = stacks[at].parent) {
		frames[depth] = stacks[at].frame;
		groups[depth++] = rewriter->group_of_frame.items[stacks[at].frame];
		if (depth % 2 == 0 &&
		    memcmp(groups, groups + depth / 2, depth / 2 * sizeof(*groups)) == 0) {
			cycle = depth / 2;
			*stack = stacks[at].parent;
			break;
		}
	}
	while (cycle--)
		if (!push_remembering(
			    rewriter, stack,
			    (struct step){.frame = frames[cycle], .group = groups[cycle]}))
			return false;
	return true;
}

static inline bool push_step(struct rewriter *rewriter, uint32_t *stack, struct step step)
{
	if (!rewriter->rules.folds_recursion)
		return push(rewriter->profile, stack, step.frame);
	bool may_repeat =
		*stack != NO_INDEX && has_byte(rewriter->recent.items[*stack], step.group);
	return may_repeat ? push_turn(rewriter, stack, step)
			  : push_remembering(rewriter, stack, step);
}

static void fetch_ahead(const struct rewriter *rewriter, const uint32_t *new_stacks, uint32_t row)
{
	if (row + 2ULL * FETCH_AHEAD >= rewriter->old_stacks.count)
		return;
	struct profile_stack near = rewriter->old_stacks.items[row + FETCH_AHEAD];
	struct profile_stack far = rewriter->old_stacks.items[row + 2 * FETCH_AHEAD];
	if (far.parent == NO_INDEX || near.parent == NO_INDEX)
		return;
	prefetch(&rewriter->first_step.items[far.frame]);
	prefetch(&new_stacks[far.parent]);
	if (rewriter->steps.count)
		prefetch(&rewriter->steps.items[rewriter->first_step.items[near.frame]]);
	if (rewriter->recent.count && near.parent < row && new_stacks[near.parent] != NO_INDEX)
		prefetch(&rewriter->recent.items[new_stacks[near.parent]]);
}

/* Until a root comes, a stack stays NO_INDEX. False without memory. */
static inline bool push_frame(struct rewriter *rewriter, uint32_t *stack, uint32_t frame)
{
	enum { COMMON_ROOT = 0 };
	for (uint32_t at = rewriter->first_step.items[frame];
	     at < rewriter->first_step.items[frame + 1]; at++) {
		struct step step = rewriter->steps.items[at];
		if (*stack == NO_INDEX && step.is_root)
			*stack = COMMON_ROOT;
		if (*stack != NO_INDEX && step.frame != NO_INDEX &&
		    !push_step(rewriter, stack, step))
			return false;
	}
	return true;
}

struct error *rewrite_stacks(struct profile *profile, const struct rewrite_rules *rules,
			     uint32_t *new_stacks)
{
	SCOPED(rewriter_fini) struct rewriter rewriter = {.profile = profile, .rules = *rules};
	TRY(plan_frames(&rewriter));
	rewriter.old_stacks = profile->stacks;
	memset(&profile->stacks, 0, sizeof(profile->stacks));
	profile_drop_indices(profile);
	uint64_t likely = rewriter.old_stacks.count + rewriter.old_stacks.count / 2ULL;
	bool pushed = huge_pages_reserve(&profile->stacks, likely) &&
		      huge_pages_reserve(&rewriter.recent, rules->folds_recursion ? likely : 0) &&
		      (!rules->roots || push_step(&rewriter, &(uint32_t){NO_INDEX},
						  (struct step){.frame = STACK_COMPLETE}));
	for (uint32_t i = 0; pushed && i < rewriter.old_stacks.count; i++) {
		fetch_ahead(&rewriter, new_stacks, i);
		struct profile_stack old = rewriter.old_stacks.items[i];
		uint32_t stack = old.parent == NO_INDEX ? NO_INDEX : new_stacks[old.parent];
		if (old.parent != NO_INDEX)
			pushed = push_frame(&rewriter, &stack, old.frame);
		else if (!rules->roots)
			pushed = push_step(&rewriter, &stack, (struct step){.frame = old.end});
		new_stacks[i] = stack;
	}
	return pushed ? NULL : error_no_memory();
}
