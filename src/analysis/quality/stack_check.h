/* What a profile's stacks lack, summed by cut and by module. */
#pragma once

#include "analysis/quality/quality.h"
#include "base/containers/id_map.h"

struct module_unknowns {
	uint64_t unnamed, without_line; // the first is part of the second
	uint64_t all;
	bool has_unnamed;				   // anywhere on a stack
	const char *on_unnamed, *on_without_line, *on_all; // the texts of their notes
};

struct cut {
	uint32_t end, module;
	uint64_t weight;
	const char *note;
};

/* What is found of one stack. */
struct verdict {
	uint32_t traits;      // a bit for each enum quality_trait
	uint32_t cut, module; // or NO_INDEX
	bool lacks_script;
};

/* Of either the running or the blocked samples. Threads that sleep, in well-described libraries,
 * would otherwise hide whatever is unknown about those that work. */
struct stack_check {
	struct quality *quality;
	const struct profile *profile;
	bool is_of_blocked;
	uint64_t whole;
	uint8_t *frame_traits, *stack_traits;
	uint32_t *outermost; // by stack: its first stack with a frame, or its root
	struct module_unknowns *modules;
	VEC(struct cut) cuts;
	struct id_map cut_index;
	uint64_t with_trait[QUALITY_TRAIT_COUNT], without_script;
	const char *on_scripts;
};

static inline bool verdict_has(struct verdict verdict, enum quality_trait trait)
{
	return verdict.traits >> trait & 1;
}

static inline bool stack_check_covers(const struct stack_check *check,
				      const struct profile_total *total)
{
	enum profile_state state = total->activity.state;
	return total->weight && profile_state_has_stack(state) &&
	       (state == PROFILE_STATE_BLOCKED) == check->is_of_blocked;
}

/* Of one that is zeroed but for its first three fields. */
MUST_USE struct error *stack_check_run(struct stack_check *check);
void stack_check_fini(struct stack_check *check);

/* Of a stack that it has covered. */
MUST_USE struct error *stack_check_judge(struct stack_check *check, uint32_t stack,
					 struct verdict *out);
