#include "analysis/parallel/balance.h"

#include "base/containers/huge_pages.h"
#include "base/parallel.h"

static struct error *split_self(struct balance *balance, const struct view *view,
				const struct flat *flat)
{
	const struct call_tree *tree = &flat->tree;
	balance->self_in = huge_pages_calloc(tree->groups.list.count, sizeof(*balance->self_in));
	if (!balance->self_in)
		return error_no_memory();
	flat_each_total(total, flat, view)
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
	return NULL;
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

/* Each of these goes through the totals of all members, so they run side by side. */
enum comparison { SAVINGS, SELF_SPREADS, STATE_SPREADS, MPI_SPREADS, COMPARISON_COUNT };

struct comparing {
	struct balance *balance;
	const struct view *view;
	const struct call_tree *tree;
	const uint32_t *mpi_keys; // NULL without calls
};

/* For a report that has no call tree of its own. */
static struct error *find_whole_saving(struct balance *balance, const struct view *view)
{
	SCOPED(call_tree_fini) struct call_tree tree = {0};
	TRY(call_tree_init_unsorted(&tree, view, GROUP_BY_FUNCTION));
	return savings_init(&balance->savings, view, &tree, &balance->members,
			    balance->states.of_stack);
}

static struct error *spread_selves(struct balance *balance, const struct call_tree *tree,
				   uint32_t stack_count)
{
	AUTO(free) uint32_t *keys = huge_pages_calloc(stack_count, sizeof(*keys));
	if (!keys)
		return error_no_memory();
	for (uint32_t i = 0; i < stack_count; i++)
		keys[i] = tree->nodes.items[tree->node_of_stack[i]].group;
	return spreads_find(&balance->members, keys, tree->groups.list.count, &balance->of_self);
}

static struct error *compare_members(void *context, size_t item)
{
	const struct comparing *all = context;
	struct balance *balance = all->balance;
	const uint32_t *states = balance->states.of_stack;
	bool is_code = group_by_is_code(all->tree->groups.by);
	if (item == SAVINGS && is_code)
		return savings_init(&balance->savings, all->view, all->tree, &balance->members,
				    states);
	if (item == SAVINGS && states)
		return find_whole_saving(balance, all->view);
	if (item == SELF_SPREADS && is_code)
		return spread_selves(balance, all->tree, all->view->profile->stacks.count);
	if (item == STATE_SPREADS && states)
		return spreads_find(&balance->members, states, PARALLEL_STATE_COUNT,
				    &balance->of_state);
	if (item == MPI_SPREADS && all->mpi_keys)
		return spreads_find(&balance->members, all->mpi_keys, all->tree->groups.list.count,
				    &balance->of_mpi_call);
	return NULL;
}

struct error *balance_init(struct balance *balance, const struct view *view,
			   const struct flat *flat, enum across across)
{
	*balance = (struct balance){0};
	const struct profile *profile = view->profile;
	const struct call_tree *tree = &flat->tree;
	TRY(parallel_states_init(&balance->states, view));
	TRY(members_init(&balance->members, view, across, balance->states.of_stack));
	if (balance->states.of_stack)
		TRY(split_self(balance, view, flat));
	AUTO(free) uint32_t *keys = NULL;
	if (balance->states.weights[PARALLEL_MPI] && tree->groups.by == GROUP_BY_FUNCTION) {
		keys = huge_pages_calloc(profile->stacks.count, sizeof(*keys));
		TRY(keys ? find_mpi_calls(balance, profile, &tree->groups, keys)
			 : error_no_memory());
		TRY(find_mpi_internals(balance, flat));
	}
	struct comparing all = {.balance = balance, .view = view, .tree = tree, .mpi_keys = keys};
	return balance->members.ids.count > 1
		       ? parallel_try(COMPARISON_COUNT, compare_members, &all)
		       : NULL;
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
