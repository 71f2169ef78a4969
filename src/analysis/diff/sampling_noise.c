#include "analysis/diff/sampling_noise.h"

#include "base/containers/huge_pages.h"
#include "base/text/text.h"

/* An ordinary user's time in the kernel is divided by few samples, and by when each call was first
 * found. This part of it can end up in another row. */
#define KERNEL_SPLIT_NOISE 0.08

/* What a page fault costs depends on the state of the machine's memory, and of a hypervisor's. */
#define PAGE_FAULT_NOISE 0.35

/* What is not sampled depends on the scheduler, and varies by this part of itself. */
#define NOT_SAMPLED_NOISE 0.7

/* Samples are taken as a Poisson process. A wait is measured and not sampled, to about a period. */
static double poisson_variance(const struct view *view, struct cost cost)
{
	if (!cost.samples)
		return 0;
	uint64_t weight = cost.weight / cost.samples;
	if (cost.blocked && view->event.period)
		weight = MIN(weight, view->event.period);
	return view_amount(view, cost.weight) * view_amount(view, weight);
}

static bool is_in_kernel(enum profile_state state)
{
	return state == PROFILE_STATE_SYSTEM || state == PROFILE_STATE_KERNEL;
}

struct uncertain_time {
	uint64_t in_kernel, in_faults, not_sampled;
};

static void add_time(struct uncertain_time *sum, struct uncertain_time more)
{
	sum->in_kernel += more.in_kernel;
	sum->in_faults += more.in_faults;
	sum->not_sampled += more.not_sampled;
}

/* By stack: whether it is in the kernel's handler of page faults. For the caller to free. */
static bool *find_fault_handlers(const struct profile *profile)
{
	bool *is_inside = huge_pages_calloc(profile->stacks.count, sizeof(bool));
	bool has_kernel = false;
	vec_each(module, &profile->modules)
		has_kernel |= module->kind == PROFILE_MODULE_KERNEL;
	for (uint32_t i = 0; is_inside && has_kernel && i < profile->stacks.count; i++) {
		struct profile_stack stack = profile->stacks.items[i];
		if (stack.parent == NO_INDEX)
			continue;
		const struct profile_function *function =
			profile_function_at(profile, profile->frames.items[stack.frame].location);
		is_inside[i] =
			is_inside[stack.parent] ||
			(profile->modules.items[function->module].kind == PROFILE_MODULE_KERNEL &&
			 strstr(profile_text(profile, function->name), "page_fault"));
	}
	return is_inside;
}

static struct uncertain_time time_of(const struct view *view, const bool *is_in_handler,
				     const struct profile_total *total)
{
	struct profile_activity at = total->activity;
	bool is_fault = is_in_handler[at.stack] ||
			(at.state == PROFILE_STATE_SYSTEM &&
			 text_equal(profile_text(view->profile, at.syscall), PROFILE_PAGE_FAULT));
	return (struct uncertain_time){
		.in_kernel = is_in_kernel(at.state) || is_fault ? total->weight : 0,
		.in_faults = is_fault ? total->weight : 0,
		.not_sampled = at.state == PROFILE_STATE_NOT_SAMPLED ? total->weight : 0};
}

static struct error *sum_totals(const struct view *view, const struct call_tree *tree,
				const bool *is_in_handler, struct uncertain_time *of_group)
{
	AUTO(free)
	struct uncertain_time *nodes = huge_pages_calloc(tree->nodes.count, sizeof(*nodes));
	AUTO(free) uint32_t *on_path = huge_pages_calloc(tree->groups.list.count, sizeof(*on_path));
	if (!nodes || !on_path)
		return error_no_memory();
	vec_each(total, &view->profile->totals)
		add_time(&nodes[tree->node_of_stack[total->activity.stack]],
			 time_of(view, is_in_handler, total));
	for (struct call_walk walk = {.tree = tree}; call_walk_next(&walk);) {
		const struct call_node *node = &tree->nodes.items[walk.node];
		on_path[node->group] += walk.leaving ? -1 : 1;
		if (walk.leaving)
			add_time(&nodes[node->parent], nodes[walk.node]);
		if (!on_path[node->group])
			add_time(&of_group[node->group], nodes[walk.node]);
	}
	return NULL;
}

struct error *sampling_noise_init(struct sampling_noise *noise, const struct view *view,
				  const struct flat *flat, bool is_of_totals)
{
	const struct groups *groups = &flat->tree.groups;
	AUTO(free)
	struct uncertain_time *times = huge_pages_calloc(groups->list.count, sizeof(*times));
	noise->of_group = huge_pages_calloc(groups->list.count, sizeof(*noise->of_group));
	AUTO(free) bool *is_in_handler = find_fault_handlers(view->profile);
	if (!times || !is_in_handler || !noise->of_group)
		return error_no_memory();
	bool is_code = group_by_is_code(groups->by);
	struct uncertain_time all = {0};
	vec_each(total, &view->profile->totals) {
		struct uncertain_time time = time_of(view, is_in_handler, total);
		add_time(&all, time);
		if (is_code && !is_of_totals)
			add_time(&times[flat_group_of(flat, total->activity)], time);
	}
	if (is_code && is_of_totals && (all.in_kernel || all.not_sampled))
		TRY(sum_totals(view, &flat->tree, is_in_handler, times));
	// Few samples carry the time in the kernel, but that was counted tick by tick.
	struct cost whole = flat->whole;
	if (all.in_kernel && view->event.period)
		whole.samples = MAX(whole.samples, all.in_kernel / view->event.period);
	noise->of_whole = poisson_variance(view, whole) +
			  pow(PAGE_FAULT_NOISE * view_amount(view, all.in_faults), 2);
	vec_each(row, &flat->rows) {
		struct uncertain_time own = times[row->group];
		double split =
			own.in_kernel ? KERNEL_SPLIT_NOISE * view_amount(view, all.in_kernel) : 0;
		double faults = PAGE_FAULT_NOISE * view_amount(view, own.in_faults);
		double missed = NOT_SAMPLED_NOISE * view_amount(view, own.not_sampled);
		noise->of_group[row->group] =
			poisson_variance(view, is_of_totals ? row->total : row->self) +
			split * split + missed * missed + faults * faults;
	}
	return NULL;
}

void sampling_noise_fini(struct sampling_noise *noise)
{
	free(TAKE(noise->of_group));
}
