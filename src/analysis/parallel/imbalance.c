#include "analysis/parallel/imbalance.h"

#include "analysis/parallel/parallel_state.h"
#include "base/containers/huge_pages.h"

/* The work of a node or a group, over the members. */
struct work {
	uint64_t sum, max;
	uint64_t present; // of the member in hand
};

struct node_work {
	struct work work;
	uint64_t waiting;  // of all members
	uint64_t saving;   // first that of its children, and then its own
	uint32_t member;   // the last that had any, counted from 1
	bool is_outermost; // of its group on its path
};

struct survey {
	const struct view *view;
	const struct call_tree *tree;
	const struct members *members;
	const uint32_t *state_of_stack;
	struct node_work *nodes;
	struct work *groups;
	VEC(uint32_t) touched; // nodes, each after its parent
};

static void survey_fini(struct survey *survey)
{
	free(survey->nodes);
	free(survey->groups);
	vec_fini(&survey->touched);
}

static struct error *mark_outermost(struct survey *survey)
{
	const struct call_tree *tree = survey->tree;
	AUTO(free) uint32_t *on_path = huge_pages_calloc(tree->groups.list.count, sizeof(*on_path));
	if (!on_path)
		return error_no_memory();
	for (struct call_walk walk = {.tree = tree}; call_walk_next(&walk);) {
		uint32_t *count = &on_path[tree->nodes.items[walk.node].group];
		if (walk.leaving)
			survey->nodes[walk.node].is_outermost = !--*count;
		else
			++*count;
	}
	return NULL;
}

static bool touch_path(struct survey *survey, uint32_t node, uint32_t member)
{
	uint32_t first = survey->touched.count;
	for (; node != NO_INDEX && survey->nodes[node].member != member + 1;
	     node = survey->tree->nodes.items[node].parent) {
		survey->nodes[node].member = member + 1;
		if (!vec_push(&survey->touched, node))
			return false;
	}
	uint32_t *nodes = survey->touched.items;
	for (uint32_t end = survey->touched.count; first + 1 < end; first++, end--) {
		uint32_t inner = nodes[first];
		nodes[first] = nodes[end - 1];
		nodes[end - 1] = inner;
	}
	return true;
}

static void close_member(struct work *work)
{
	work->sum += work->present;
	work->max = MAX(work->max, work->present);
	work->present = 0;
}

static enum parallel_state state_of(const struct survey *survey, struct profile_activity activity)
{
	if (survey->state_of_stack)
		return survey->state_of_stack[activity.stack];
	if (!profile_state_has_stack(activity.state))
		return PARALLEL_UNKNOWN;
	return activity.state == PROFILE_STATE_BLOCKED ? PARALLEL_BLOCKED : PARALLEL_COMPUTING;
}

static struct error *add_member(struct survey *survey, uint32_t member)
{
	const struct call_node *nodes = survey->tree->nodes.items;
	survey->touched.count = 0;
	member_each_total(total, survey->members, member) {
		uint32_t node = survey->tree->node_of_stack[total->activity.stack];
		enum parallel_state state = state_of(survey, total->activity);
		if (parallel_state_waits(state)) {
			survey->nodes[node].waiting += total->weight;
		} else if (state == PARALLEL_COMPUTING) {
			survey->nodes[node].work.present += total->weight;
			if (!touch_path(survey, node, member))
				return error_no_memory();
		}
	}
	for (uint32_t i = survey->touched.count; i-- > 0;) {
		uint32_t node = survey->touched.items[i];
		struct node_work *own = &survey->nodes[node];
		if (node != CALL_TREE_ROOT)
			survey->nodes[nodes[node].parent].work.present += own->work.present;
		if (own->is_outermost)
			survey->groups[nodes[node].group].present += own->work.present;
		close_member(&own->work);
	}
	vec_each(node, &survey->touched)
		if (survey->nodes[*node].is_outermost)
			close_member(&survey->groups[nodes[*node].group]);
	return NULL;
}

static uint64_t lead_of(const struct survey *survey, const struct work *work)
{
	return work->max - work->sum / MAX(survey->members->ids.count, 1);
}

/* One of many members always has more samples than the rest, and over thousands of nodes that would
 * add up. */
static bool is_above_noise(const struct survey *survey, const struct node_work *node)
{
	double count = survey->members->ids.count, mean = (double)node->work.sum / count;
	double period = (double)survey->view->event.period;
	return (double)node->saving >
	       sqrt(2 * log(2 * count) * mean * period) + period * log(count);
}

struct error *savings_init(struct savings *savings, const struct view *view,
			   const struct call_tree *tree, const struct members *members,
			   const uint32_t *state_of_stack)
{
	uint32_t group_count = tree->groups.list.count;
	SCOPED(survey_fini)
	struct survey survey = {
		.view = view,
		.tree = tree,
		.members = members,
		.state_of_stack = state_of_stack,
		.nodes = huge_pages_calloc(tree->nodes.count, sizeof(struct node_work)),
		.groups = huge_pages_calloc(group_count, sizeof(struct work)),
	};
	uint64_t *of_group = savings->of_group = huge_pages_calloc(group_count, sizeof(*of_group));
	TRY(of_group && survey.nodes && survey.groups ? mark_outermost(&survey)
						      : error_no_memory());
	for (uint32_t member = 0; member < members->ids.count; member++)
		TRY(add_member(&survey, member));
	uint32_t count = MAX(members->ids.count, 1);
	// Threads that do the same work reach it by different paths.
	bool follows_paths = members->across == ACROSS_RANKS;
	for (uint32_t i = tree->nodes.count; i-- > 0;) {
		struct node_work *node = &survey.nodes[i];
		node->saving = MAX(lead_of(&survey, &node->work),
				   MIN(node->saving, node->waiting / count));
		if (i == CALL_TREE_ROOT)
			break;
		struct node_work *parent = &survey.nodes[tree->nodes.items[i].parent];
		uint64_t certain =
			follows_paths && is_above_noise(&survey, node) ? node->saving : 0;
		parent->waiting += node->waiting;
		parent->saving += certain;
		of_group[tree->nodes.items[i].group] += node->is_outermost ? certain : 0;
	}
	savings->whole = survey.nodes[CALL_TREE_ROOT].saving;
	for (uint32_t group = 0; group < group_count; group++)
		of_group[group] = MAX(lead_of(&survey, &survey.groups[group]),
				      MIN(of_group[group], savings->whole));
	return NULL;
}

void savings_fini(struct savings *savings)
{
	free(TAKE(savings->of_group));
}
