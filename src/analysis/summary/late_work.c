#include "analysis/summary/late_work.h"

#include <math.h>

#include "analysis/source/own_code.h"
#include "base/containers/huge_pages.h"

void late_work_fini(struct late_work *work)
{
	call_tree_fini(&work->tree);
	free(work->mean);
	free(work->excess);
}

/* A rank's threads work side by side, so its elapsed time is that of the busiest that calls MPI. */
static uint32_t find_caller(const struct late_work *work, uint32_t member)
{
	const struct run_time *time = work->time;
	uint32_t caller = NO_INDEX;
	for (uint32_t i = work->members->first[member]; i < work->members->first[member + 1]; i++) {
		uint32_t thread = work->members->blocks[i].thread;
		if (time->threads[thread].calls_mpi &&
		    (caller == NO_INDEX ||
		     time->threads[thread].running > time->threads[caller].running))
			caller = thread;
	}
	return caller;
}

/* Adds the member's work to that of the stacks. */
static void add_member(const struct late_work *work, uint32_t member, uint64_t *stacks)
{
	uint32_t caller = find_caller(work, member);
	member_each_total(total, work->members, member)
		if (caller == NO_INDEX || total->activity.thread == caller)
			stacks[total->activity.stack] += total->weight;
}

/* Of the members from `first` up to `end`: their mean work under each node. */
static struct error *find_mean(const struct late_work *work, uint32_t first, uint32_t end,
			       double *nodes)
{
	const struct call_tree *tree = &work->tree;
	uint32_t count = work->time->view->profile->stacks.count;
	AUTO(free) uint64_t *stacks = huge_pages_calloc(count, sizeof(*stacks));
	if (!stacks)
		return error_no_memory();
	for (uint32_t member = first; member < end; member++)
		add_member(work, member, stacks);
	const unsigned kinds = ~(TIME_BIT(TIME_MPI) | TIME_BIT(TIME_CPU_WAIT) |
				 TIME_BIT(TIME_KERNEL_UNKNOWN) | TIME_BIT(TIME_NOT_SAMPLED));
	memset(nodes, 0, tree->nodes.count * sizeof(*nodes));
	for (uint32_t i = 0; i < count; i++)
		if (stacks[i] && run_time_is(work->time, i, kinds))
			nodes[tree->node_of_stack[i]] += (double)stacks[i] / (end - first);
	for (uint32_t node = tree->nodes.count - 1; node > CALL_TREE_ROOT; node--)
		nodes[tree->nodes.items[node].parent] += nodes[node];
	return NULL;
}

static struct error *prepare(struct late_work *work)
{
	TRY(call_tree_init_unsorted(&work->tree, work->time->view, GROUP_BY_FUNCTION));
	work->mean = huge_pages_calloc(work->tree.nodes.count, sizeof(double));
	work->excess = huge_pages_calloc(work->tree.nodes.count, sizeof(double));
	if (!work->mean || !work->excess)
		return error_no_memory();
	return find_mean(work, 0, work->members->ids.count, work->mean);
}

static uint32_t heaviest_child(const struct late_work *work, uint32_t node)
{
	const struct call_node *nodes = work->tree.nodes.items;
	uint32_t best = nodes[node].first_child;
	for (uint32_t child = best; child != NO_INDEX; child = nodes[child].next_sibling)
		best = work->excess[child] > work->excess[best] ? child : best;
	return best;
}

static unsigned rank_of(const struct late_work *work, uint32_t node)
{
	const struct group *group = call_tree_group(&work->tree, node);
	return group->kind == GROUP_REAL ? own_code_rank(work->time->view->profile, group->row) : 0;
}

static double excess_everywhere(const struct late_work *work, uint32_t node)
{
	const struct call_node *nodes = work->tree.nodes.items;
	double sum = 0;
	for (uint32_t other = 1; other < work->tree.nodes.count; other++)
		sum += nodes[other].group == nodes[node].group ? work->excess[other] : 0;
	return sum;
}

/* The callee that holds the excess is the better name, unless it is a helper in which each rank is
 * late for some other caller. */
static uint32_t choose_node(const struct late_work *work, uint32_t node)
{
	uint32_t child = heaviest_child(work, node);
	while (node == CALL_TREE_ROOT || !rank_of(work, node)) {
		if (child == NO_INDEX)
			return NO_INDEX;
		node = child;
		child = heaviest_child(work, node);
	}
	bool is_better = child != NO_INDEX && rank_of(work, child) >= rank_of(work, node) &&
			 work->excess[child] > work->excess[node] / 2 &&
			 excess_everywhere(work, child) > work->excess[child] / 2;
	return is_better ? child : node;
}

/* The line of the node's function under which the member works most. */
static uint32_t find_line(const struct late_work *work, uint32_t member, uint32_t node)
{
	const struct profile *profile = work->time->view->profile;
	uint64_t heaviest = 0;
	uint32_t line = NO_INDEX;
	member_each_total(total, work->members, member) {
		if (total->weight <= heaviest ||
		    work->time->kinds.of_stack[total->activity.stack] == TIME_MPI)
			continue;
		for (struct profile_stack at = profile->stacks.items[total->activity.stack];
		     at.parent != NO_INDEX && heaviest < total->weight;
		     at = profile->stacks.items[at.parent])
			for (uint32_t link = profile->frames.items[at.frame].location;
			     link != NO_INDEX; link = profile->locations.items[link].caller)
				if (work->tree.groups.of[link] ==
				    work->tree.nodes.items[node].group) {
					line = link;
					heaviest = total->weight;
				}
	}
	return line;
}

struct error *late_work_explain(struct late_work *work, uint32_t member, struct mpi_site *site)
{
	if (!work->mean)
		TRY(prepare(work));
	const struct call_tree *tree = &work->tree;
	TRY(find_mean(work, member, member + 1, work->excess));
	for (uint32_t node = 0; node < tree->nodes.count; node++)
		work->excess[node] -= work->mean[node];

	// A rank that is late in one phase can be early in the next, so the callees count too.
	double waited = (double)(site->mean - site->least), excess = 0;
	uint32_t node = tree->node_of_stack[site->stack];
	for (; node != NO_INDEX; node = tree->nodes.items[node].parent) {
		uint32_t child = heaviest_child(work, node);
		excess = fmax(work->excess[node], child == NO_INDEX ? 0 : work->excess[child]);
		if (excess >= waited / 2)
			break;
	}
	node = node == NO_INDEX ? NO_INDEX : choose_node(work, node);
	if (node == NO_INDEX)
		return NULL;
	site->late_in = find_line(work, member, node);
	site->late_rank = site->late_in == NO_INDEX ? NO_INDEX : work->members->ids.items[member];
	site->excess = (uint64_t)excess;
	site->lost = (uint64_t)fmin(waited, excess);
	return NULL;
}
