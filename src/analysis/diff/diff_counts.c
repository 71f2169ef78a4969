#include "analysis/diff/diff_counts.h"

#include "base/text/text.h"
#include "events/usage.h"

/* The chance that an unchanged program has a significant figure. */
#define RISK 0.03

/* What is assumed of a figure whatever the runs show; the second, with one run a side. */
#define LEAST_NOISE 0.01
#define LONE_NOISE 0.04

/* The kernel splits CPU time by its ticks, and starting a program varies by a millisecond or so. */
#define TICK_SECONDS 0.004
#define START_SECONDS 0.001

static bool is_usage(const char *name, enum usage_kind kind)
{
	return text_equal(name, usage_names[kind].name);
}

static double variance_of(const struct counter_figure *figure)
{
	if (is_usage(figure->name, USAGE_USER_TIME) || is_usage(figure->name, USAGE_SYSTEM_TIME))
		return (figure->value + TICK_SECONDS) * TICK_SECONDS;
	if (text_equal(figure->unit, "seconds"))
		return START_SECONDS * START_SECONDS;
	// These depend on what else the machine is doing.
	if (strstr(figure->name, "switches") || strstr(figure->name, "migrations") ||
	    strstr(figure->name, "major"))
		return figure->value + figure->value * figure->value / 4;
	return text_equal(figure->unit, "events") ? figure->value : 0;
}

struct error *diff_add_counts(struct diff *diff, enum diff_side side,
			      const struct counter_totals *totals)
{
	static const char *const units[] = {"seconds", "bytes", "events"};
	const struct counted_scope *scope = totals->scopes.items;
	for (uint32_t i = 0; scope && i < scope->figure_count; i++) {
		const struct counter_figure *figure =
			&totals->figures.items[scope->first_figure + i];
		if (figure->kind == FIGURE_METRIC || figure->unavailable)
			continue;
		struct diff_row *row =
			diff_row_of(diff, figure->name, strlen(figure->name), figure->name);
		if (!row)
			return error_no_memory();
		for (size_t unit = 0; unit < COUNT_OF(units); unit++)
			row->unit = text_equal(figure->unit, units[unit]) ? units[unit] : row->unit;
		for (uint32_t repeat = 0; repeat < totals->repeats; repeat++)
			series_add(&row->amounts[side], figure->value, variance_of(figure));
		if (totals->repeats > 1)
			row->amounts[side].sum_of_squares +=
				(totals->repeats - 1) * figure->deviation * figure->deviation;
		row->samples += totals->repeats;
	}
	diff->runs[side] += totals->repeats;
	return NULL;
}

void diff_finish_counts(struct diff *diff)
{
	uint32_t runs = diff->runs[DIFF_BEFORE] + diff->runs[DIFF_AFTER], kept = 0;
	vec_each(row, &diff->rows) {
		// Some run did not count it.
		if (row->samples < runs)
			continue;
		row->amount = estimate_change(row->amounts, diff->runs, RISK / diff->rows.count,
					      runs == 2 ? LONE_NOISE : LEAST_NOISE);
		row->share =
			(struct estimate){.before = NAN, .after = NAN, .low = NAN, .high = NAN};
		if (is_usage(row->name, USAGE_WALL_TIME))
			diff->whole.amount = row->amount;
		diff->rows.items[kept++] = *row;
	}
	diff->rows.count = kept;
}

bool diff_count_is_regression(const struct diff_row *row, double tolerance)
{
	const char *name = row->name ?: "";
	bool is_cost = is_usage(name, USAGE_WALL_TIME) || is_usage(name, USAGE_CPU_TIME) ||
		       text_equal(name, "instructions") || text_equal(name, "cycles");
	return is_cost && row->amount.significant &&
	       row->amount.after > (1 + tolerance) * row->amount.before;
}
