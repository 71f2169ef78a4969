#include "analysis/timeline/phases.h"

#include "analysis/calls/startup.h"
#include "base/containers/huge_pages.h"

enum {
	MOST_BINS = 400,
	LEAST_BIN_SAMPLES = 10,
	BRANCH_FROM_ONE_IN = 500, // of the whole
	MOST_BRANCHES = 4096,
};

// Of the two rates together: how far apart phases are at the least, and what most of one is.
static const double least_distance = 0.2, most_of = 0.75;

struct difference {
	double distance; // from 0 to 1
	double excess;	 // chi-square, beyond what chance gives
	bool is_clear;
};

/* Bins from `first` on. Their weights have been gathered in that one's. */
struct stretch {
	uint32_t first, count;
	struct difference from_next;
	uint32_t main_path; // the innermost branch with most of its stacks; 0 for none
};

struct finder {
	const struct view *view;
	const struct call_tree *tree;
	uint64_t *origins;
	bool *is_startup;
	uint32_t *branch_of;	// by node: its nearest large caller, or itself
	VEC(uint32_t) branches; // their nodes, callers first
	struct time_bins bins;
	uint64_t *weights; // by bin and branch
	double sample_weight;
	VEC(struct stretch) stretches;
	phase_list *phases;
	uint64_t *selves; // by phase and group
};

static void finder_fini(struct finder *finder)
{
	free(finder->origins);
	free(finder->is_startup);
	free(finder->branch_of);
	vec_fini(&finder->branches);
	free(finder->weights);
	vec_fini(&finder->stretches);
	free(finder->selves);
}

static struct error *find_branches(struct finder *finder)
{
	const struct call_tree *tree = finder->tree;
	uint64_t least = call_tree_total(tree, CALL_TREE_ROOT).weight / BRANCH_FROM_ONE_IN;
	if (!(finder->branch_of = huge_pages_calloc(tree->nodes.count, sizeof(uint32_t))))
		return error_no_memory();
	for (uint32_t node = CALL_TREE_ROOT; node < tree->nodes.count; node++) {
		bool is_large = call_tree_total(tree, node).weight >= least &&
				finder->branches.count < MOST_BRANCHES;
		finder->branch_of[node] =
			is_large ? finder->branches.count
				 : finder->branch_of[tree->nodes.items[node].parent];
		if (is_large && !vec_push(&finder->branches, node))
			return error_no_memory();
	}
	return NULL;
}

static uint64_t since_start(const struct finder *finder, const struct profile_sample *sample)
{
	return clock_since(sample->time, finder->origins[sample->activity.thread]);
}

static struct error *add_to_bins(void *context, struct profile_sample *samples, size_t count)
{
	const struct finder *finder = context;
	for (const struct profile_sample *at = samples; at < samples + count; at++) {
		uint32_t branch =
			finder->branch_of[finder->tree->node_of_stack[at->activity.stack]];
		time_bins_add(finder->bins, &finder->weights[branch], finder->branches.count,
			      profile_state_is_wait(at->activity.state), since_start(finder, at),
			      at->weight);
	}
	return NULL;
}

static uint64_t *weights_of(const struct finder *finder, const struct stretch *stretch)
{
	return &finder->weights[(size_t)stretch->first * finder->branches.count];
}

static struct time_span span_of(const struct finder *finder, const struct stretch *stretch)
{
	uint64_t from = finder->bins.from + stretch->first * finder->bins.width;
	bool is_last = stretch->first + stretch->count == finder->bins.count;
	return (struct time_span){from, is_last ? finder->view->span.to
						: from + stretch->count * finder->bins.width};
}

static double length_of(const struct finder *finder, const struct stretch *stretch)
{
	struct time_span span = span_of(finder, stretch);
	return (double)MAX(span.to - span.from, 1);
}

/* Takes the samples in each branch for counts of a Poisson process. */
static struct difference compare(const struct finder *finder, const struct stretch *a,
				 const struct stretch *b)
{
	const uint64_t *in_a = weights_of(finder, a), *in_b = weights_of(finder, b);
	double a_length = length_of(finder, a), b_length = length_of(finder, b);
	double apart = 0, together = 0, chi_square = 0, freedom = 0;
	for (uint32_t i = 0; i < finder->branches.count; i++) {
		if (!in_a[i] && !in_b[i])
			continue;
		double a_count = (double)in_a[i] / finder->sample_weight;
		double b_count = (double)in_b[i] / finder->sample_weight;
		double gap = fabs(a_count / a_length - b_count / b_length);
		double variance = MAX(a_count + b_count, 1) / (a_length * b_length);
		apart += MAX(gap - sqrt(variance), 0);
		together += a_count / a_length + b_count / b_length;
		chi_square += gap * gap / variance;
		freedom++;
	}
	struct difference difference = {.distance = together > 0 ? apart / together : 0,
					.excess = chi_square - freedom};
	difference.is_clear = difference.distance >= least_distance &&
			      difference.excess > 6 * sqrt(2 * freedom) + 10;
	return difference;
}

static void compare_with_next(struct finder *finder, uint32_t at)
{
	struct stretch *stretches = finder->stretches.items;
	if (at < finder->stretches.count - 1)
		stretches[at].from_next = compare(finder, &stretches[at], &stretches[at + 1]);
}

static void join_with_next(struct finder *finder, uint32_t at)
{
	struct stretch *stretch = &finder->stretches.items[at];
	uint64_t *sums = weights_of(finder, stretch), *more = weights_of(finder, stretch + 1);
	for (uint32_t i = 0; i < finder->branches.count; i++)
		sums[i] += more[i];
	stretch->count += stretch[1].count;
	memmove(stretch + 1, stretch + 2, (--finder->stretches.count - at - 1) * sizeof(*stretch));
	compare_with_next(finder, at - 1);
	compare_with_next(finder, at);
}

static uint32_t most_alike(const struct finder *finder)
{
	const struct stretch *stretches = finder->stretches.items;
	uint32_t best = 0;
	for (uint32_t at = 1; at + 1 < finder->stretches.count; at++) {
		struct difference own = stretches[at].from_next, known = stretches[best].from_next;
		if ((own.is_clear - known.is_clear ?: COMPARE(own.excess, known.excess)) < 0)
			best = at;
	}
	return best;
}

/* The bin in which one phase gives way to the next is like neither, and is no phase. */
static void join_crossings(struct finder *finder)
{
	for (uint32_t at = 1; at + 1 < finder->stretches.count; at++) {
		const struct stretch *own = &finder->stretches.items[at];
		double before = own[-1].from_next.distance, after = own->from_next.distance;
		if (own->count == 1 &&
		    before + after <= 1.25 * compare(finder, own - 1, own + 1).distance)
			join_with_next(finder, at - (before < after));
	}
}

static struct error *join_bins(struct finder *finder, uint32_t most)
{
	for (uint32_t bin = 0; bin < finder->bins.count; bin++)
		if (!vec_push(&finder->stretches, (struct stretch){.first = bin, .count = 1}))
			return error_no_memory();
	for (uint32_t at = 0; at < finder->stretches.count; at++)
		compare_with_next(finder, at);
	for (bool has_crossings = true; finder->stretches.count > 1;) {
		uint32_t at = most_alike(finder);
		bool is_clear = finder->stretches.items[at].from_next.is_clear;
		if (is_clear && has_crossings) {
			join_crossings(finder);
			has_crossings = false;
		} else if (is_clear && finder->stretches.count <= most) {
			break;
		} else {
			join_with_next(finder, at);
		}
	}
	return NULL;
}

static uint32_t caller_of(const struct finder *finder, uint32_t branch)
{
	return finder->branch_of[finder->tree->nodes.items[finder->branches.items[branch]].parent];
}

/* Turns the stretch's weights into totals. */
static void find_main_path(const struct finder *finder, struct stretch *stretch)
{
	const struct call_tree *tree = finder->tree;
	uint64_t *totals = weights_of(finder, stretch), with_stack = 0;
	for (uint32_t i = finder->branches.count; --i;) {
		totals[caller_of(finder, i)] += totals[i];
		if (!caller_of(finder, i) &&
		    call_tree_group(tree, finder->branches.items[i])->kind != GROUP_STATE)
			with_stack += totals[i];
	}
	// A pause has a few stray samples of what came before it.
	if (with_stack < LEAST_BIN_SAMPLES * finder->view->event.period)
		return;
	for (uint32_t i = 1; i < finder->branches.count; i++)
		if (totals[i] && (double)totals[i] >= most_of * (double)with_stack &&
		    call_tree_group(tree, finder->branches.items[i])->kind == GROUP_REAL)
			stretch->main_path = i;
}

/* The innermost call that both paths have. */
static uint32_t common_caller(const struct finder *finder, uint32_t a, uint32_t b)
{
	while (a != b)
		*(a > b ? &a : &b) = caller_of(finder, MAX(a, b));
	return a;
}

/* Where its main path parts from those of its neighbours, which is what a programmer calls it. */
static uint32_t naming_branch(const struct finder *finder, const struct stretch *stretch)
{
	const struct stretch *before = stretch, *after = stretch;
	while (before > finder->stretches.items && !(--before)->main_path)
		continue;
	while (after < vec_last(&finder->stretches) && !(++after)->main_path)
		continue;
	uint32_t at = stretch->main_path, shared = 0;
	if (before != stretch)
		shared = common_caller(finder, at, before->main_path);
	if (after != stretch)
		shared = MAX(shared, common_caller(finder, at, after->main_path));
	for (uint32_t up; shared && at != shared && (up = caller_of(finder, at)) != shared; at = up)
		if (finder->is_startup[finder->tree->nodes.items[finder->branches.items[up]].group])
			break;
	return at;
}

static struct phase phase_of(const struct finder *finder, const struct stretch *stretch)
{
	uint32_t branch = naming_branch(finder, stretch);
	return (struct phase){
		.span = span_of(finder, stretch),
		.within = finder->tree->nodes.items[finder->branches.items[branch]].group,
		.within_weight = branch ? weights_of(finder, stretch)[branch] : 0,
		.hottest = NO_INDEX};
}

static struct error *add_to_phases(void *context, struct profile_sample *samples, size_t count)
{
	const struct finder *finder = context;
	const struct call_tree *tree = finder->tree;
	for (const struct profile_sample *at = samples; at < samples + count; at++) {
		bool is_wait = profile_state_is_wait(at->activity.state);
		uint32_t group = tree->nodes.items[tree->node_of_stack[at->activity.stack]].group;
		vec_each(phase, finder->phases) {
			struct time_span span = {
				phase == finder->phases->items ? 0 : phase->span.from,
				phase == vec_last(finder->phases) ? UINT64_MAX : phase->span.to};
			uint64_t end = since_start(finder, at), weight = at->weight;
			if (!time_span_clips(span, is_wait, &end, &weight))
				continue;
			cost_add(&phase->cost,
				 cost_of(&(struct profile_total){at->activity, 1, weight}));
			phase->running_weight += is_wait ? 0 : weight;
			uint64_t *self = &finder->selves[(size_t)(phase - finder->phases->items) *
								 tree->groups.list.count +
							 group];
			if ((*self += weight) > phase->hottest_weight) {
				phase->hottest = group;
				phase->hottest_weight = *self;
			}
			if (!is_wait)
				break;
		}
	}
	return NULL;
}

struct error *phases_find(const struct view *view, const struct flat *functions,
			  struct sample_source source, uint32_t most, phase_list *out)
{
	struct cost whole = functions->whole;
	uint64_t length = MAX(view->span.to - view->span.from, 1);
	uint64_t width =
		round_step(length, MIN(MAX(whole.samples / LEAST_BIN_SAMPLES, 1), MOST_BINS));
	SCOPED(finder_fini)
	struct finder finder = {
		.view = view,
		.tree = &functions->tree,
		.origins = sample_source_origins(view->profile),
		.bins = {.from = view->span.from, .width = width, .count = MAX(length / width, 1)},
		.sample_weight = MAX((double)whole.weight / (double)MAX(whole.samples, 1), 1),
		.phases = out};
	TRY(find_branches(&finder));
	finder.weights = huge_pages_calloc((size_t)finder.bins.count * finder.branches.count,
					   sizeof(uint64_t));
	if (!finder.origins || !finder.weights)
		return error_no_memory();
	TRY(source.stream(source.context, add_to_bins, &finder));
	TRY(join_bins(&finder, most));
	TRY(startup_find(finder.tree, view->profile, &finder.is_startup));
	vec_each(stretch, &finder.stretches)
		find_main_path(&finder, stretch);
	vec_each(stretch, &finder.stretches)
		if (!vec_push(out, phase_of(&finder, stretch)))
			return error_no_memory();
	finder.selves = huge_pages_calloc((size_t)out->count * finder.tree->groups.list.count,
					  sizeof(uint64_t));
	return finder.selves ? source.stream(source.context, add_to_phases, &finder)
			     : error_no_memory();
}
