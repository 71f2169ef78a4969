/* Hot code that the compiler left slow: built without optimisation, or a loop that goes through
 * arrays of floating-point numbers one at a time. */
#include "analysis/findings/finding.h"
#include "analysis/loops/loops.h"
#include "analysis/source/own_code.h"
#include "base/containers/huge_pages.h"
#include "base/text/figure.h"

static const struct profile_frame *last_frame(const struct profile *profile, uint32_t stack)
{
	struct profile_stack row = profile->stacks.items[stack];
	return row.parent == NO_INDEX ? NULL : &profile->frames.items[row.frame];
}

static struct error *describe_unoptimised(struct findings *findings, const struct places *places,
					  const struct place *place, struct finding *finding)
{
	(void)place;
	finding->kind = FINDING_UNOPTIMISED;
	finding->text = FINDING_TEXT(
		findings,
		"its code was built without optimisation, as was that of %s of all the computing",
		figure_percent(share_of(places->whole, findings->time->in_kind[TIME_COMPUTING]))
			.text);
	finding->advice = "Build with -O2, or in your build system's release mode; keep -g.";
	finding->options = "--by line";
	return NULL;
}

struct error *find_unoptimised_code(struct findings *findings)
{
	const struct profile *profile = findings->time->view->profile;
	bool has_any = false;
	vec_each(function, &profile->functions)
		has_any |= !!(function->flags & PROFILE_FUNCTION_UNOPTIMISED);
	if (!has_any)
		return NULL;
	SCOPED(places_fini) struct places places = {.time = findings->time};
	TRY(places_choose(&places, TIME_BIT(TIME_COMPUTING)));
	for (uint32_t i = 0; i < profile->stacks.count; i++)
		if (!last_frame(profile, i) ||
		    !frame_is_unoptimised(profile, last_frame(profile, i)))
			places.of_stack[i] = NO_INDEX;
	return findings_add_places(findings, &places, describe_unoptimised);
}

/* A recurrence in registers, a search and a chase of pointers gain nothing from vectors. A sum that
 * must keep its order is scalar, even if its terms come from vectors. */
static bool could_be_vectorised(const struct profile *profile, const struct loop *loop)
{
	return loop->is_innermost && !loop->is_unoptimised && loop_scalar_share(loop) > 0.4 &&
	       loop_vector_share(loop) < loop_scalar_share(loop) / 2 &&
	       loop->array_weight > loop->scalar_weight / 4 &&
	       own_code_rank(profile, profile->locations.items[loop->location].function);
}

/* Of the findings so far, which this rule comes after. */
static uint64_t largest_parallel_loss(const struct findings *findings)
{
	uint64_t most = 0;
	vec_each(other, &findings->list)
		if (other->kind == FINDING_IMBALANCE || other->kind == FINDING_SERIAL ||
		    other->kind == FINDING_OVERSUBSCRIBED)
			most = MAX(most, other->stake);
	return most;
}

static struct error *add_loop(struct findings *findings, const struct loops *loops,
			      const struct loop *loop)
{
	const struct profile *profile = findings->time->view->profile;
	SCOPED(places_fini)
	struct places places = {.time = findings->time,
				.of_stack =
					huge_pages_calloc(profile->stacks.count, sizeof(uint32_t))};
	if (!places.of_stack)
		return error_no_memory();
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile->stacks.items[i];
		bool is_inside = stack.parent != NO_INDEX &&
				 loops->of_frame[stack.frame] == loop - loops->list.items;
		places.of_stack[i] = is_inside ? loop->location : NO_INDEX;
	}
	struct finding finding = {
		.kind = FINDING_SCALAR_LOOP,
		.location = loop->location,
		.caller = NO_INDEX,
		.text = FINDING_TEXT(
			findings,
			"%s of this loop's time is floating-point work on one number at a time",
			figure_percent(loop_scalar_share(loop)).text),
		.advice =
			"Build with -O3 -march=native, and see what stops the compiler with -fopt-info-vec-missed or -Rpass-analysis=loop-vectorize.",
		.options = "--by loop"};
	TRY(places_stake(&places, NULL, &finding.stake));
	// Such a loss is certain, and much of the loop's time is the same time. What is left to
	// gain is that of the narrowest vectors, once the work is shared evenly.
	if (largest_parallel_loss(findings) >= finding.stake / 3)
		finding.stake = loop->self.weight / MAX(findings->time->working_threads, 1) / 2;
	return findings_add(findings, finding);
}

struct error *find_scalar_loops(struct findings *findings)
{
	const struct view *view = findings->time->view;
	bool has_any = false;
	vec_each(frame, &view->profile->frames)
		has_any |= frame->work == PROFILE_WORK_SCALAR_ON_DATA;
	if (!has_any)
		return NULL;
	SCOPED(groups_fini) struct groups functions = {0};
	SCOPED(loops_fini) struct loops loops = {0};
	TRY(groups_init(&functions, view->profile, GROUP_BY_FUNCTION));
	TRY(loops_init(&loops, view, &functions));
	// Among many threads, a loop must be more than a trifle for each of them.
	uint32_t threads = MAX(findings->time->working_threads / 4, 1);
	vec_each(loop, &loops.list)
		if (could_be_vectorised(view->profile, loop) &&
		    finding_matters(findings, loop->self.weight / threads))
			TRY(add_loop(findings, &loops, loop));
	return NULL;
}
