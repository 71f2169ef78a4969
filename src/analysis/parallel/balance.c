#include "analysis/parallel/balance.h"

#include "base/containers/huge_pages.h"

static struct error *split_self(struct balance *balance, const struct profile *profile,
				const struct flat *flat)
{
	const struct call_tree *tree = &flat->tree;
	balance->self_in = huge_pages_calloc(tree->groups.list.count, sizeof(*balance->self_in));
	if (!balance->self_in)
		return error_no_memory();
	vec_each(total, &profile->totals)
		balance->self_in[flat_group_of(flat, total->activity)]
				[balance->states.of_stack[total->activity.stack]] += total->weight;
	return NULL;
}

static int compare_calls(const void *left, const void *right)
{
	const struct mpi_call *a = left, *b = right;
	return COMPARE(b->weight, a->weight) ?: COMPARE(a->group, b->group);
}

/* `keys` is room for one number a stack. */
static struct error *find_mpi_calls(struct balance *balance, const struct profile *profile,
				    const struct groups *groups, uint32_t *keys)
{
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		uint32_t entry = balance->states.mpi_entry[i];
		keys[i] = entry == NO_INDEX ? NO_INDEX : groups->of[entry];
	}
	if (!vec_resize(&balance->mpi_calls, groups->list.count))
		return error_no_memory();
	vec_each(total, &profile->totals) {
		uint32_t group = keys[total->activity.stack];
		if (group != NO_INDEX) {
			balance->mpi_calls.items[group].group = group;
			balance->mpi_calls.items[group].weight += total->weight;
		}
	}
	vec_sort(&balance->mpi_calls, compare_calls);
	while (balance->mpi_calls.count && !vec_last(&balance->mpi_calls)->weight)
		balance->mpi_calls.count--;
	if (balance->members.ids.count < 2)
		return NULL;
	return spreads_find(&balance->members, profile, keys, groups->list.count,
			    &balance->of_mpi_call);
}

static struct error *find_mpi_internals(struct balance *balance, const struct flat *flat)
{
	const struct call_tree *tree = &flat->tree;
	bool *inside = balance->is_inside_mpi =
		huge_pages_calloc(tree->groups.list.count, sizeof(bool));
	AUTO(free) bool *is_call = huge_pages_calloc(tree->groups.list.count, sizeof(bool));
	if (!inside || !is_call)
		return error_no_memory();
	memset(inside, true, tree->groups.list.count);
	vec_each(call, &balance->mpi_calls)
		is_call[call->group] = true;
	for (struct call_walk walk = {.tree = tree}; call_walk_next(&walk);) {
		uint32_t group = tree->nodes.items[walk.node].group;
		walk.leaving |= is_call[group];
		inside[group] &= walk.leaving;
	}
	vec_each(row, &flat->rows)
		inside[row->group] |=
			balance->self_in[row->group][PARALLEL_MPI] > row->total.weight / 20 * 19;
	return NULL;
}

/* For a report that has no call tree of its own. */
static struct error *find_whole_saving(struct balance *balance, const struct view *view)
{
	SCOPED(call_tree_fini) struct call_tree tree = {0};
	TRY(call_tree_init_unsorted(&tree, view, GROUP_BY_FUNCTION));
	return savings_init(&balance->savings, view, &tree, &balance->members,
			    balance->states.of_stack);
}

struct error *balance_init(struct balance *balance, const struct view *view,
			   const struct flat *flat, enum across across)
{
	*balance = (struct balance){0};
	const struct profile *profile = view->profile;
	const struct call_tree *tree = &flat->tree;
	TRY(parallel_states_init(&balance->states, view));
	TRY(members_init(&balance->members, view, across));
	const struct members *members = &balance->members;
	const uint32_t *parallel_state_of = balance->states.of_stack;
	bool has_spreads = members->ids.count > 1;
	if (parallel_state_of)
		TRY(split_self(balance, profile, flat));
	if (parallel_state_of && has_spreads)
		TRY(spreads_find(members, profile, parallel_state_of, PARALLEL_STATE_COUNT,
				 &balance->of_state));

	AUTO(free) uint32_t *keys = huge_pages_calloc(profile->stacks.count, sizeof(*keys));
	if (!keys)
		return error_no_memory();
	if (balance->states.weights[PARALLEL_MPI] && tree->groups.by == GROUP_BY_FUNCTION)
		TRY(find_mpi_calls(balance, profile, &tree->groups, keys)
			    ?: find_mpi_internals(balance, flat));
	if (!has_spreads)
		return NULL;
	if (!group_by_is_code(tree->groups.by))
		return parallel_state_of ? find_whole_saving(balance, view) : NULL;
	TRY(savings_init(&balance->savings, view, tree, members, parallel_state_of));
	for (uint32_t i = 0; i < profile->stacks.count; i++)
		keys[i] = tree->nodes.items[tree->node_of_stack[i]].group;
	return spreads_find(members, profile, keys, tree->groups.list.count, &balance->of_self);
}

void balance_fini(struct balance *balance)
{
	parallel_states_fini(&balance->states);
	members_fini(&balance->members);
	vec_fini(&balance->mpi_calls);
	savings_fini(&balance->savings);
	free(balance->self_in);
	free(balance->is_inside_mpi);
	free(balance->of_state);
	free(balance->of_self);
	free(balance->of_mpi_call);
}
