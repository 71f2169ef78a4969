#include "analysis/loops/loop_costs.h"

/* A stack whose last frame is in a loop. With a root at 0, these form a tree. */
struct visit {
	uint32_t frame;
	uint32_t parent, first_child, next_sibling; // 0 for none
	struct cost total;
};

struct loop_state {
	uint32_t on_path; // how often the walk has it above
	uint64_t unoptimised_self, unoptimised_total;
};

struct loop_adder {
	struct loops *loops;
	const struct profile *profile;
	VEC(struct visit) visits;
	VEC(uint32_t) nearest; // by stack: the first visit from it upwards
	VEC(struct loop_state) states;
};

static void loop_adder_fini(struct loop_adder *adder)
{
	vec_fini(&adder->visits);
	vec_fini(&adder->nearest);
	vec_fini(&adder->states);
}

static struct error *list_visits(struct loop_adder *adder)
{
	for (uint32_t i = 0; i < adder->profile->stacks.count; i++) {
		struct profile_stack stack = adder->profile->stacks.items[i];
		if (stack.parent == NO_INDEX)
			continue;
		uint32_t parent = adder->nearest.items[i] = adder->nearest.items[stack.parent];
		if (adder->loops->of_frame[stack.frame] == NO_INDEX)
			continue;
		struct visit visit = {.frame = stack.frame,
				      .parent = parent,
				      .next_sibling = adder->visits.items[parent].first_child};
		adder->nearest.items[i] = adder->visits.items[parent].first_child =
			adder->visits.count;
		if (!vec_push(&adder->visits, visit))
			return error_no_memory();
	}
	return NULL;
}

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
		adder->states.items[number].unoptimised_self += cost.weight;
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
static void pass_visit(struct loop_adder *adder, const struct visit *visit, bool leaving)
{
	const struct profile *profile = adder->profile;
	const struct profile_frame *frame = &profile->frames.items[visit->frame];
	uint32_t around[DEEPEST_NEST];
	for (uint32_t i = loops_around(adder->loops, profile, visit->frame, around); i--;) {
		uint32_t number = around[i];
		struct loop_state *state = &adder->states.items[number];
		state->on_path += leaving ? -1U : 1;
		if (state->on_path)
			continue;
		cost_add(&adder->loops->list.items[number].total, visit->total);
		if (frame_is_unoptimised(profile, frame))
			state->unoptimised_total += visit->total.weight;
	}
}

static void add_totals(struct loop_adder *adder)
{
	struct visit *visits = adder->visits.items;
	for (uint32_t i = adder->visits.count - 1; i > 0; i--)
		cost_add(&visits[visits[i].parent].total, visits[i].total);
	bool leaving = false;
	for (uint32_t at = visits[0].first_child; at;) {
		const struct visit *visit = &visits[at];
		pass_visit(adder, visit, leaving);
		uint32_t next = leaving ? visit->next_sibling : visit->first_child;
		at = next ?: leaving ? visit->parent : at;
		leaving = !next;
	}
}

struct error *loop_costs_add(struct loops *loops, const struct profile *profile)
{
	SCOPED(loop_adder_fini)
	struct loop_adder adder = {.loops = loops, .profile = profile};
	if (!vec_resize(&adder.visits, 1) || !vec_resize(&adder.nearest, profile->stacks.count) ||
	    !vec_resize(&adder.states, loops->list.count))
		return error_no_memory();
	TRY(list_visits(&adder));
	vec_each(total, &profile->totals) {
		struct profile_stack stack = profile->stacks.items[total->activity.stack];
		cost_add(&adder.visits.items[adder.nearest.items[total->activity.stack]].total,
			 cost_of(total));
		if (stack.parent != NO_INDEX)
			add_self(&adder, stack.frame, cost_of(total));
	}
	add_totals(&adder);
	for (uint32_t i = 0; i < loops->list.count; i++) {
		struct loop *loop = &loops->list.items[i];
		const struct loop_state *state = &adder.states.items[i];
		loop->is_unoptimised = loop->self.weight
					       ? state->unoptimised_self > loop->self.weight / 2
					       : state->unoptimised_total > loop->total.weight / 2;
	}
	return NULL;
}
