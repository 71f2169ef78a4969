#include "analysis/diff/scaling.h"

#include "analysis/diff/loss_parts.h"
#include "analysis/diff/sampling_noise.h"
#include "analysis/view_totals.h"
#include "base/containers/huge_pages.h"

void scaling_fini(struct scaling *scaling)
{
	vec_each(step, &scaling->steps) {
		diff_fini(&step->loss);
		vec_fini(&step->parts);
	}
	vec_fini(&scaling->steps);
	call_paths_fini(&scaling->paths);
	vec_fini(&scaling->runs);
	vec_fini(&scaling->costs);
}

/* Adds a cost for each node in which working threads were, and gives the sum. */
static struct error *add_costs(struct scaling *scaling, const struct view *view,
			       const struct working_threads *working, const struct flat *flat,
			       const struct sampling_noise *noise, uint64_t *covered)
{
	const struct call_tree *tree = &flat->tree;
	AUTO(free) uint32_t *path_of = NULL;
	TRY(call_paths_add(&scaling->paths, tree, view->profile, &path_of));
	AUTO(free) uint64_t *weights = huge_pages_calloc(tree->nodes.count, sizeof(*weights));
	AUTO(free)
	uint64_t *of_group = huge_pages_calloc(tree->groups.list.count, sizeof(*of_group));
	if (!weights || !of_group)
		return error_no_memory();
	view_each_total(total, view)
		if (working_threads_hold(working, total->activity))
			weights[tree->node_of_stack[total->activity.stack]] += total->weight;
	vec_each(row, &flat->rows)
		of_group[row->group] = row->self.weight;
	for (uint32_t node = CALL_TREE_ROOT + 1; node < tree->nodes.count; node++) {
		uint32_t group = tree->nodes.items[node].group;
		struct scaling_cost cost = {.path = path_of[node],
					    .run = scaling->runs.count,
					    .seconds = view_amount(view, weights[node]),
					    .variance = noise->of_group[group] *
							share_of(weights[node], of_group[group])};
		*covered += weights[node];
		if (weights[node] && !vec_push(&scaling->costs, cost))
			return error_no_memory();
	}
	return NULL;
}

struct error *scaling_add_run(struct scaling *scaling, const struct view *view,
			      const struct working_threads *working, double elapsed_seconds)
{
	SCOPED(flat_fini) struct flat flat = {0};
	SCOPED(sampling_noise_fini) struct sampling_noise noise = {0};
	TRY(flat_init(&flat, view, GROUP_BY_FUNCTION));
	TRY(sampling_noise_init(&noise, view, &flat, false));
	uint64_t covered = 0;
	TRY(add_costs(scaling, view, working, &flat, &noise, &covered));
	vec_each(run, &view->profile->runs)
		scaling->lacks_verdict |= !!(run->flags & PROFILE_RUN_WEIGHTS_ONLY);
	struct scaling_run run = {.threads = working->count,
				  .ranks = working->ranks,
				  .elapsed_seconds = elapsed_seconds,
				  .variance =
					  noise.of_whole * share_of(covered, flat.whole.weight)};
	struct scaling_cost idle = {.run = scaling->runs.count,
				    .seconds = run.threads * elapsed_seconds -
					       view_amount(view, covered),
				    .variance = run.variance};
	TRY(call_paths_add_label(&scaling->paths, SCALING_IDLE, &idle.path));
	return vec_push(&scaling->costs, idle) && vec_push(&scaling->runs, run) ? NULL
										: error_no_memory();
}

bool scaling_step_has(const struct scaling_step *step, const struct scaling_run *run)
{
	return step->threads == run->threads && MAX(step->ranks, 1) == MAX(run->ranks, 1);
}

static int compare_steps(const void *left, const void *right)
{
	const struct scaling_step *a = left, *b = right;
	return COMPARE(a->threads, b->threads) ?: COMPARE(a->ranks, b->ranks);
}

static struct error *list_steps(struct scaling *scaling)
{
	vec_each(run, &scaling->runs) {
		uint32_t at = 0;
		while (at < scaling->steps.count &&
		       !scaling_step_has(&scaling->steps.items[at], run))
			at++;
		if (at == scaling->steps.count &&
		    !vec_push(&scaling->steps,
			      (struct scaling_step){.threads = run->threads, .ranks = run->ranks}))
			return error_no_memory();
		struct scaling_step *step = &scaling->steps.items[at];
		step->elapsed_seconds +=
			(run->elapsed_seconds - step->elapsed_seconds) / ++step->runs;
	}
	vec_sort(&scaling->steps, compare_steps);
	return NULL;
}

struct error *scaling_finish(struct scaling *scaling)
{
	TRY(list_steps(scaling));
	const struct scaling_step *base = scaling->steps.items;
	vec_each(step, &scaling->steps) {
		step->speedup = base->elapsed_seconds / step->elapsed_seconds;
		step->efficiency = step->speedup * base->threads / step->threads;
		if (step != base)
			TRY(loss_parts_find(scaling, step));
	}
	return NULL;
}

void scaling_part_names(const struct scaling *scaling, const struct scaling_part *part,
			const char *names[static SCALING_MAX_PATH])
{
	for (uint32_t i = 0, path = part->path; i < part->length; i++) {
		names[i] = call_path_name(&scaling->paths, path);
		path = scaling->paths.list.items[path].caller;
	}
}
