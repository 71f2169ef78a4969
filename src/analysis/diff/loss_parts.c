#include "analysis/diff/loss_parts.h"

/* A caller has a part of its own from this much of the loss, or else of the run's thread-seconds.
 */
#define LEAST_OF_LOSS 0.03
#define LEAST_OF_RUN 0.005

/* How much of a function's loss its callers may offset among themselves. */
#define MOST_OFFSET 0.25

enum { NOT_COMPARED = 2 }; // beside enum diff_side

/* A cost, and how far its path has been followed. */
struct climber {
	const struct scaling_cost *cost;
	uint32_t at, name; // NO_INDEX beyond the outermost
};

/* Climbers whose paths end in the same `length` names. */
struct bundle {
	uint32_t first, end, length;
};

struct division {
	const struct scaling *scaling;
	struct scaling_step *step;
	double least;
	VEC(uint8_t) sides;	       // by run
	VEC(struct scaling_cost) sums; // likewise, for one part
	VEC(struct climber) climbers;
	VEC(struct bundle) pending;
};

static void division_fini(struct division *division)
{
	vec_fini(&division->sides);
	vec_fini(&division->sums);
	vec_fini(&division->climbers);
	vec_fini(&division->pending);
}

static int compare_climbers(const void *left, const void *right)
{
	const struct climber *a = left, *b = right;
	return COMPARE(a->name, b->name) ?: COMPARE(a->cost, b->cost);
}

/* Moves each on by one call, and puts those at the same name together. */
static void climb(struct division *division, struct bundle bundle)
{
	const struct call_path *paths = division->scaling->paths.list.items;
	struct climber *climbers = division->climbers.items;
	for (struct climber *it = climbers + bundle.first; it < climbers + bundle.end; it++) {
		it->at = bundle.length ? paths[it->at].caller : it->cost->path;
		it->name = it->at == NO_INDEX ? NO_INDEX : paths[it->at].name;
	}
	qsort(climbers + bundle.first, bundle.end - bundle.first, sizeof(*climbers),
	      compare_climbers);
}

/* Steps through the callers of a bundle that has climbed. Begin with `caller->end` at its first. */
static bool next_caller(const struct division *division, struct bundle bundle,
			struct bundle *caller)
{
	const struct climber *climbers = division->climbers.items;
	caller->first = caller->end;
	caller->length = bundle.length + 1;
	while (caller->end < bundle.end &&
	       climbers[caller->end].name == climbers[caller->first].name)
		caller->end++;
	return caller->first < bundle.end;
}

static double loss_of(const struct division *division, struct bundle bundle)
{
	double loss = 0;
	for (uint32_t i = bundle.first; i < bundle.end; i++) {
		const struct scaling_cost *cost = division->climbers.items[i].cost;
		enum diff_side side = division->sides.items[cost->run];
		loss += (side == DIFF_AFTER ? 1 : -1) * cost->seconds /
			division->step->loss.runs[side];
	}
	return loss;
}

static bool callers_agree(const struct division *division, struct bundle bundle)
{
	double loss = loss_of(division, bundle), offset = 0;
	for (struct bundle caller = {.end = bundle.first};
	     next_caller(division, bundle, &caller);) {
		double own = loss_of(division, caller);
		offset += own * loss <= 0 ? fabs(own) : 0;
	}
	return offset <= MOST_OFFSET * fabs(loss);
}

static void add_sums(const struct division *division, struct diff_row *row)
{
	for (uint32_t i = 0; i < division->sums.count; i++) {
		const struct scaling_run *run = &division->scaling->runs.items[i];
		struct scaling_cost sum = division->sums.items[i];
		if (division->sides.items[i] == NOT_COMPARED)
			continue;
		diff_row_add(row, division->sides.items[i], sum.seconds, sum.variance,
			     run->threads * run->elapsed_seconds);
		// Rows share out the risk by this, and idle time has no samples.
		row->samples += (uint64_t)fmin(fabs(sum.seconds) * 1e6, 0x1p50);
	}
}

static struct error *add_part(struct division *division, struct scaling_part part)
{
	const struct call_paths *paths = &division->scaling->paths;
	struct scaling_step *step = division->step;
	const struct call_path *path = &paths->list.items[part.path];
	struct diff_row row = {.name = call_path_name(paths, part.path),
			       .module = path->module,
			       .file = path->file,
			       .line = path->line,
			       .part = step->parts.count};
	add_sums(division, &row);
	return vec_push(&step->parts, part) && vec_push(&step->loss.rows, row) ? NULL
									       : error_no_memory();
}

/* Hands on the callers that stand for themselves, and makes a part of the rest. */
static struct error *divide(struct division *division, struct bundle bundle)
{
	climb(division, bundle);
	bool may_divide = bundle.length < SCALING_MAX_PATH && callers_agree(division, bundle);
	struct scaling_part rest = {.path = NO_INDEX, .length = bundle.length};
	memset(division->sums.items, 0, division->sums.count * sizeof(*division->sums.items));
	for (struct bundle caller = {.end = bundle.first};
	     next_caller(division, bundle, &caller);) {
		bool is_only = caller.first == bundle.first && caller.end == bundle.end;
		if (!bundle.length ||
		    (may_divide && division->climbers.items[caller.first].at != NO_INDEX &&
		     (is_only || fabs(loss_of(division, caller)) >= division->least))) {
			rest.has_longer = true;
			if (!vec_push(&division->pending, caller))
				return error_no_memory();
			continue;
		}
		for (uint32_t i = caller.first; i < caller.end; i++) {
			const struct scaling_cost *cost = division->climbers.items[i].cost;
			division->sums.items[cost->run].seconds += cost->seconds;
			division->sums.items[cost->run].variance += cost->variance;
			rest.path = cost->path;
		}
	}
	return rest.path == NO_INDEX ? NULL : add_part(division, rest);
}

static struct error *choose_runs(struct division *division)
{
	const struct scaling *scaling = division->scaling;
	vec_each(run, &scaling->runs) {
		uint8_t side = scaling_step_has(scaling->steps.items, run) ? DIFF_BEFORE
			       : scaling_step_has(division->step, run)	   ? DIFF_AFTER
									   : NOT_COMPARED;
		struct scaling_cost whole = {.seconds = run->threads * run->elapsed_seconds,
					     .variance = run->variance};
		if (!vec_push(&division->sides, side) || !vec_push(&division->sums, whole))
			return error_no_memory();
	}
	add_sums(division, &division->step->loss.whole);
	vec_each(cost, &scaling->costs)
		if (division->sides.items[cost->run] != NOT_COMPARED &&
		    !vec_push(&division->climbers, (struct climber){.cost = cost}))
			return error_no_memory();
	return NULL;
}

static int compare_losses(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;
	double a_loss = a->amount.after - a->amount.before;
	double b_loss = b->amount.after - b->amount.before;
	return COMPARE(b_loss, a_loss) ?: strcmp(a->name, b->name) ?: COMPARE(a->part, b->part);
}

struct error *loss_parts_find(const struct scaling *scaling, struct scaling_step *step)
{
	step->loss = (struct diff){.runs = {scaling->steps.items[0].runs, step->runs},
				   .lacks_verdict = scaling->lacks_verdict};
	SCOPED(division_fini) struct division division = {.scaling = scaling, .step = step};
	TRY(choose_runs(&division));
	struct bundle all = {.end = division.climbers.count};
	division.least = fmax(LEAST_OF_LOSS * fabs(loss_of(&division, all)),
			      LEAST_OF_RUN * step->threads * step->elapsed_seconds);
	TRY(divide(&division, all));
	while (division.pending.count)
		TRY(divide(&division, division.pending.items[--division.pending.count]));
	diff_finish(&step->loss);
	vec_sort(&step->loss.rows, compare_losses);
	return NULL;
}
