#include "analysis/loops/loop_costs.h"

#include "analysis/calls/visits.h"

struct loop_state {
	uint32_t on_path; // how often the walk has it above
	uint64_t unoptimised_self, unoptimised_total;
};

struct loop_adder {
	struct loops *loops;
	const struct profile *profile;
	struct loop_state *states;
};

static void add_self(struct loop_adder *adder, uint32_t row, struct cost cost)
{
	const struct profile_frame *frame = &adder->profile->frames.items[row];
	struct loops *loops = adder->loops;
	uint32_t number = loops->of_frame[row];
	if (number == NO_INDEX) {
		if (frame->work)
			loops->outside_weight += cost.weight;
		else if (adder->profile->modules.items[frame->module].kind == PROFILE_MODULE_FILE)
			loops->unread_weight += cost.weight;
		return;
	}
	struct loop *loop = &loops->list.items[number];
	cost_add(&loop->self, cost);
	if (frame_is_unoptimised(adder->profile, frame))
		adder->states[number].unoptimised_self += cost.weight;
	if (frame->work == PROFILE_WORK_SCALAR_ON_DATA)
		loop->array_weight += cost.weight;
	if (frame_is_scalar(frame))
		loop->scalar_weight += cost.weight;
	if (frame->work == PROFILE_WORK_VECTOR) {
		loop->vector_weight += cost.weight;
		loop->vector_bits = MAX(loop->vector_bits, frame->vector_bits);
	}
}

/* A visit counts in each loop around its frame, unless recursion has led there before. */
static void pass_visit(void *context, const struct visit *visit, bool leaving)
{
	struct loop_adder *adder = context;
	const struct profile *profile = adder->profile;
	const struct profile_frame *frame = &profile->frames.items[visit->frame];
	uint32_t around[DEEPEST_NEST];
	for (uint32_t i = loops_around(adder->loops, profile, visit->frame, around); i--;) {
		uint32_t number = around[i];
		struct loop_state *state = &adder->states[number];
		state->on_path += leaving ? -1U : 1;
		if (state->on_path)
			continue;
		cost_add(&adder->loops->list.items[number].total, visit->total);
		if (frame_is_unoptimised(profile, frame))
			state->unoptimised_total += visit->total.weight;
	}
}

struct error *loop_costs_add(struct loops *loops, const struct profile *profile)
{
	AUTO(free) struct loop_state *states = calloc(loops->list.count + 1ULL, sizeof(*states));
	if (!states)
		return error_no_memory();
	struct loop_adder adder = {.loops = loops, .profile = profile, .states = states};
	vec_each(total, &profile->totals) {
		struct profile_stack stack = profile->stacks.items[total->activity.stack];
		if (stack.parent != NO_INDEX)
			add_self(&adder, stack.frame, cost_of(total));
	}
	TRY(visits_walk(profile, loops->of_frame, pass_visit, &adder));
	for (uint32_t i = 0; i < loops->list.count; i++) {
		struct loop *loop = &loops->list.items[i];
		const struct loop_state *state = &states[i];
		loop->is_unoptimised = loop->self.weight
					       ? state->unoptimised_self > loop->self.weight / 2
					       : state->unoptimised_total > loop->total.weight / 2;
	}
	return NULL;
}
