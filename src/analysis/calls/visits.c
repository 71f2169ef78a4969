#include "analysis/calls/visits.h"

#include "base/containers/huge_pages.h"

typedef VEC(struct visit) visit_list; // with a root at 0

static struct error *list_visits(const struct profile *profile, const uint32_t *of_frame,
				 visit_list *out)
{
	// By stack: the first visit from it upwards.
	AUTO(free) uint32_t *nearest = huge_pages_calloc(profile->stacks.count, sizeof(*nearest));
	if (!nearest || !vec_push(out, (struct visit){0}))
		return error_no_memory();
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		struct profile_stack stack = profile->stacks.items[i];
		if (stack.parent == NO_INDEX)
			continue;
		uint32_t parent = nearest[i] = nearest[stack.parent];
		if (of_frame[stack.frame] == NO_INDEX)
			continue;
		struct visit visit = {.frame = stack.frame,
				      .parent = parent,
				      .next_sibling = out->items[parent].first_child};
		nearest[i] = out->items[parent].first_child = out->count;
		if (!vec_push(out, visit))
			return error_no_memory();
	}
	struct visit *visits = out->items;
	vec_each(total, &profile->totals) {
		uint32_t at = total->activity.stack;
		cost_add(&visits[nearest[at]].total, cost_of(total));
		if (nearest[at] && nearest[at] != nearest[profile->stacks.items[at].parent])
			cost_add(&visits[nearest[at]].self, cost_of(total));
	}
	for (uint32_t i = out->count - 1; i > 0; i--)
		cost_add(&visits[visits[i].parent].total, visits[i].total);
	return NULL;
}

struct error *visits_walk(const struct profile *profile, const uint32_t *of_frame,
			  visit_passer *pass, void *context)
{
	SCOPED(vec_fini) visit_list visits = {0};
	TRY(list_visits(profile, of_frame, &visits));
	bool leaving = false;
	for (uint32_t at = visits.count ? visits.items[0].first_child : 0; at;) {
		const struct visit *visit = &visits.items[at];
		pass(context, visit, leaving);
		uint32_t next = leaving ? visit->next_sibling : visit->first_child;
		at = next ?: leaving ? visit->parent : at;
		leaving = !next;
	}
	return NULL;
}
