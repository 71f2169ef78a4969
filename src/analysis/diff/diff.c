#include "analysis/diff/diff.h"

#include <assert.h>

#include "analysis/diff/sampling_noise.h"
#include "base/io/buffer.h"
#include "base/text/text.h"

/* The chances that an unchanged program has a significant row, and a significant whole. */
#define RISK_OF_ROWS 0.03
#define RISK_OF_WHOLE 0.005

/* No two runs on a real machine agree more closely than this, however many samples they have. */
#define LEAST_NOISE 0.01

/* How much a machine's speed usually varies from run to run, and the most that is put down to that.
 */
#define USUAL_DRIFT 0.04
#define MOST_DRIFT 0.2

/* A row that waits for memory feels a busy neighbour more than the rest of the program does. */
#define MOST_SENSITIVITY 2

/* A regression must also be this part of the whole, or every new small function would be one. */
#define LEAST_REGRESSION 0.01

void diff_fini(struct diff *diff)
{
	vec_fini(&diff->rows);
	interner_fini(&diff->keys);
	interner_fini(&diff->texts);
}

/* A line goes by its distance from its function's declaration, which edits elsewhere leave alone.
 */
static void make_key(const struct profile *profile, enum group_by by, const struct group *group,
		     struct buffer *key)
{
	key->size = 0;
	const char *name = by == GROUP_BY_FILE ? text_base_name(group->name) : group->name;
	buffer_put_text(key, name);
	if (by != GROUP_BY_LINE || !group->line)
		return;
	const struct profile_function *function = &profile->functions.items[group->row];
	const char *file = text_base_name(group->file ?: "");
	bool is_own_file = text_equal(file, text_base_name(profile_text(profile, function->file)));
	buffer_put_u8(key, 0);
	buffer_put_le(key, group->line - (is_own_file ? function->line : 0), sizeof(uint32_t));
	buffer_put_text(key, is_own_file ? "" : file);
}

bool diff_keep_text(struct interner *texts, const char *text, const char **out)
{
	uint32_t id = text ? interner_add(texts, text, strlen(text)) : NO_INDEX;
	*out = id == NO_INDEX ? NULL : interner_text(texts, id);
	return *out || !text;
}

struct diff_row *diff_row_of(struct diff *diff, const void *key, size_t size, const char *name)
{
	uint32_t at = interner_add(&diff->keys, key, size);
	return at != NO_INDEX && vec_resize(&diff->rows, diff->keys.strings.count) &&
			       diff_keep_text(&diff->texts, name, &diff->rows.items[at].name)
		       ? &diff->rows.items[at]
		       : NULL;
}

struct row_cost {
	struct cost cost;
	double variance;
};

void diff_row_add(struct diff_row *row, enum diff_side side, double amount, double variance,
		  double whole)
{
	series_add(&row->amounts[side], amount, variance);
	if (whole > 0)
		series_add(&row->shares[side], amount / whole,
			   variance * fmax(1 - amount / whole, 0) / (whole * whole));
}

static void add_cost(struct diff_row *row, enum diff_side side, const struct view *view,
		     struct row_cost own, struct cost whole)
{
	diff_row_add(row, side, view_amount(view, own.cost.weight), own.variance,
		     view_amount(view, whole.weight));
	row->samples += own.cost.samples;
}

struct error *diff_add_run(struct diff *diff, enum diff_side side, const struct view *view)
{
	SCOPED(flat_fini) struct flat flat = {0};
	SCOPED(buffer_fini) struct buffer key = {0};
	SCOPED(vec_fini) VEC(struct row_cost) costs = {0}; // by row: namesakes add up
	SCOPED(sampling_noise_fini) struct sampling_noise noise = {0};
	TRY(flat_init(&flat, view, diff->by));
	TRY(sampling_noise_init(&noise, view, &flat, diff->compares_totals));
	vec_each(run, &view->profile->runs)
		diff->lacks_verdict |= !!(run->flags & PROFILE_RUN_WEIGHTS_ONLY);
	// From the coldest on, so that a row ends up described by its hottest namesake.
	for (uint32_t i = flat.rows.count; i--;) {
		const struct group *group = flat_group(&flat, flat.rows.items[i].group);
		struct cost cost =
			diff->compares_totals ? flat.rows.items[i].total : flat.rows.items[i].self;
		make_key(view->profile, diff->by, group, &key);
		if (group->kind == GROUP_GAP && cost_is_zero(flat.rows.items[i].self))
			continue;
		struct diff_row *row = buffer_text(&key)
					       ? diff_row_of(diff, key.data, key.size, group->name)
					       : NULL;
		if (!row || !vec_resize(&costs, diff->rows.count) ||
		    !diff_keep_text(&diff->texts, group->module, &row->module) ||
		    !diff_keep_text(&diff->texts, group->file, &row->file))
			return error_no_memory();
		row->line = group->line;
		assert(costs.items);
		struct row_cost *sum = &costs.items[row - diff->rows.items];
		cost_add(&sum->cost, cost);
		sum->variance += noise.of_group[flat.rows.items[i].group];
	}
	for (uint32_t at = 0; at < costs.count; at++)
		add_cost(&diff->rows.items[at], side, view, costs.items[at], flat.whole);
	add_cost(&diff->whole, side, view, (struct row_cost){flat.whole, noise.of_whole},
		 flat.whole);
	diff->runs[side]++;
	return NULL;
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;
	double a_change = fabs(a->amount.after - a->amount.before);
	double b_change = fabs(b->amount.after - b->amount.before);
	if (a->amount.significant != b->amount.significant)
		return b->amount.significant - a->amount.significant;
	if (a_change != b_change)
		return COMPARE(b_change, a_change);
	return strcmp(a->name, b->name) ?: COMPARE(a->line, b->line);
}

/* A few runs cannot show how runs vary, but the rest of the program can: what it has gained or
 * lost too may be the machine's doing. The fewer samples it has, the less of that is believed. */
static void allow_for_drift(const struct diff *diff, struct diff_row *row)
{
	const struct diff_row *whole = &diff->whole;
	double rest[2], variance = 0;
	for (int side = 0; side < 2; side++) {
		double runs = diff->runs[side];
		rest[side] = (whole->amounts[side].sum - row->amounts[side].sum) / runs;
		variance += (whole->amounts[side].sampling_variance -
			     row->amounts[side].sampling_variance) /
			    (runs * runs);
	}
	double drift = rest[DIFF_AFTER] / rest[DIFF_BEFORE] - 1;
	if (!(fabs(drift) < MOST_DRIFT && variance > 0))
		return;
	double belief = 1 / (1 + variance / pow(USUAL_DRIFT * rest[DIFF_BEFORE], 2));
	double shift = MOST_SENSITIVITY * belief * drift * row->amount.before;
	row->amount.low -= fmax(shift, 0);
	row->amount.high -= fmin(shift, 0);
	row->amount.significant = row->amount.low > 0 || row->amount.high < 0;
}

/* Several runs a side vary mostly with the machine's speed, which moves all rows alike and leaves
 * their shares alone. Where the rest of the program has only drifted, a row's share is the finer
 * measure: the interval then holds its change both with and without the rest's drift. */
static void compare_with_rest(const struct diff *diff, struct diff_row *row, double risk)
{
	struct estimate amount = row->amount, whole = diff->whole.amount;
	double share = (row->share.before + row->share.after) / 2;
	double drift = (whole.after - amount.after) / (whole.before - amount.before) - 1;
	double change = amount.after - amount.before, shift = drift * amount.before;
	double usual = 2 * estimate_noise(diff->whole.amounts, diff->runs);
	if (!(fabs(drift) < fmin(usual, MOST_DRIFT) && fabs(shift) < fabs(change)))
		return;
	struct estimate shares =
		estimate_change(row->shares, diff->runs, risk, LEAST_NOISE * (1 - share));
	double margin = (shares.high - shares.low) / 2 / (share * (1 - share)) *
			(amount.before + amount.after) / 2;
	amount.low = change - fmax(shift, 0) - margin;
	amount.high = change - fmin(shift, 0) + margin;
	amount.significant = amount.low > 0 || amount.high < 0;
	if (amount.significant && !row->amount.significant)
		row->amount = amount;
}

static void withhold_verdict(struct diff_row *row)
{
	row->amount.low = row->amount.high = row->share.low = row->share.high = NAN;
	row->amount.significant = row->share.significant = false;
}

void diff_finish(struct diff *diff)
{
	diff->whole.amount =
		estimate_change(diff->whole.amounts, diff->runs, RISK_OF_WHOLE, LEAST_NOISE);
	// What moves the whole from run to run moves every row too.
	double noise = fmax(estimate_noise(diff->whole.amounts, diff->runs), LEAST_NOISE);
	uint64_t samples = 0;
	vec_each(row, &diff->rows)
		samples += row->samples;
	vec_each(row, &diff->rows) {
		// The risk is shared out by size, so that many small rows do not blunt a large one.
		double risk = RISK_OF_ROWS * fmax(share_of(row->samples, samples), 1e-12);
		struct estimate own = estimate_change(row->amounts, diff->runs, risk, LEAST_NOISE);
		struct estimate common = estimate_change(row->amounts, diff->runs, risk, noise);
		row->amount = own.high > common.high ? own : common;
		row->share = estimate_change(row->shares, diff->runs, risk, 0);
		allow_for_drift(diff, row);
		if (diff->runs[DIFF_BEFORE] + diff->runs[DIFF_AFTER] > 2)
			compare_with_rest(diff, row, risk);
	}
	if (diff->lacks_verdict) {
		withhold_verdict(&diff->whole);
		vec_each(row, &diff->rows)
			withhold_verdict(row);
	}
	vec_sort(&diff->rows, compare_rows);
}

bool diff_is_regression(const struct diff *diff, const struct diff_row *row, double tolerance)
{
	double growth = row->amount.after - row->amount.before;
	return row->amount.significant && growth > tolerance * row->amount.before &&
	       growth > fmin(tolerance, LEAST_REGRESSION) * diff->whole.amount.before;
}
