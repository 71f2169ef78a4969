#include "sampling/memory/unread_touches.h"

enum { CLOSE_BY = 2 << 20, CLOSE_AT_SAME_INSTRUCTION = 12 << 20 };

/* UINT64_MAX if the other cannot stand for it. */
static uint64_t distance_to(const struct touch_site *sites, uint32_t own, uint32_t other)
{
	if (other == NO_INDEX)
		return UINT64_MAX;
	uint64_t a = sites[own].data_addr, b = sites[other].data_addr;
	uint64_t distance = MAX(a, b) - MIN(a, b);
	bool is_same = sites[own].runtime_addr == sites[other].runtime_addr;
	return distance <= (is_same ? CLOSE_AT_SAME_INSTRUCTION : CLOSE_BY) ? distance : UINT64_MAX;
}

static bool is_between(const activity_list *touches, const struct touch_site *sites, uint32_t own,
		       uint32_t before, uint32_t after)
{
	return before != NO_INDEX && after != NO_INDEX &&
	       touches->items[before].stack == touches->items[after].stack &&
	       sites[own].runtime_addr == sites[before].runtime_addr &&
	       (sites[before].data_addr < sites[own].data_addr) ==
		       (sites[own].data_addr < sites[after].data_addr);
}

struct error *unread_touches_fill(activity_list *touches, const struct touch_site *sites)
{
	SCOPED(vec_fini) VEC(uint32_t) previous = {0};
	SCOPED(id_map_fini) struct id_map earlier = {0}; // by thread: its nearest that was read
	SCOPED(id_map_fini) struct id_map later = {0};
	for (uint32_t i = 0; i < touches->count; i++) {
		uint32_t thread = touches->items[i].thread;
		if (!vec_push(&previous, id_map_get(&earlier, thread)) ||
		    (!sites[i].is_unread && !id_map_set(&earlier, thread, i)))
			return error_no_memory();
	}
	for (uint32_t i = touches->count; i--;) {
		struct profile_activity *touch = &touches->items[i];
		if (!sites[i].is_unread) {
			if (!id_map_set(&later, touch->thread, i))
				return error_no_memory();
			continue;
		}
		uint32_t before = previous.items[i], after = id_map_get(&later, touch->thread);
		uint32_t nearer = distance_to(sites, i, before) < distance_to(sites, i, after)
					  ? before
					  : after;
		if (distance_to(sites, i, nearer) != UINT64_MAX ||
		    is_between(touches, sites, i, before, after))
			touch->stack = touches->items[nearer].stack;
	}
	return NULL;
}
