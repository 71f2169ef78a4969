#include "analysis/counters/counter_totals.h"

#include <math.h>

#include "analysis/counters/entries.h"
#include "analysis/counters/metric.h"
#include "base/clock.h"
#include "base/text/suggest.h"
#include "base/text/text.h"
#include "events/count_rows.h"
#include "events/machine.h"

enum { MAX_EVENTS = 1024, MAX_CONSTANTS = 8 };

const char *const counts_by_names[] = {"total", "process", "thread", "rank", NULL};

/* One event, over the counts of one scope in one repeat. */
struct sum {
	bool is_present;
	profile_string unavailable;
	double raw, scaled;
	double enabled_ns, running_ns;
	double unseen_ns; // enabled in threads during which it never had its turn
	double longest;	  // wall time, in the runs that may still go on side by side
	uint32_t run;
};

/* One event or metric over the repeats, by Welford's method. */
struct mean {
	struct counter_figure figure;
	uint32_t count;
	double squares;
};

struct work {
	struct counter_totals *totals;
	const struct profile *profile;
	const struct metric_table *metrics;
	const char *only_event;
	double constants[MAX_CONSTANTS];
	enum usage_kind *usage_kinds; // by event, as are the next two
	struct sum *sums;
	struct counter_figure *figures;
	struct mean *means; // by column
	struct arena arena;
};

static void work_fini(struct work *work)
{
	arena_fini(&work->arena);
}

static bool ran_side_by_side(const struct profile *profile, uint32_t a, uint32_t b)
{
	const struct profile_run *runs = profile->runs.items;
	return a == b || (runs[a].job == runs[b].job && (runs[a].job || runs[a].job_size));
}

static void add_count(struct work *work, const struct profile_count *count)
{
	struct sum *sum = &work->sums[count->event];
	enum usage_kind kind = work->usage_kinds[count->event];
	double value = (double)count->value;
	double scaled = reading_scaled(
		(struct reading){count->value, count->enabled_ns, count->running_ns});
	if (kind == USAGE_WALL_TIME && !ran_side_by_side(work->profile, sum->run, count->run))
		sum->longest = 0;
	if (kind == USAGE_WALL_TIME || kind == USAGE_PEAK_MEMORY) {
		scaled = value = MAX(value - sum->longest, 0);
		sum->longest += value;
	}
	sum->is_present = true;
	sum->run = count->run;
	sum->unavailable = sum->unavailable ?: count->unavailable;
	sum->raw += value;
	sum->enabled_ns += (double)count->enabled_ns;
	sum->running_ns += (double)MIN(count->running_ns, count->enabled_ns);
	if (isnan(scaled))
		sum->unseen_ns += (double)count->enabled_ns;
	else
		sum->scaled += scaled;
}

static struct counter_figure figure_of_sum(const struct work *work, uint32_t index)
{
	static const char *const units[] = {"seconds", "events", "bytes"};
	const struct profile *profile = work->profile;
	const struct profile_event *event = &profile->events.items[index];
	const struct sum *sum = &work->sums[index];
	if (!sum->is_present)
		return (struct counter_figure){0};
	bool is_usage = work->usage_kinds[index] != USAGE_KINDS;
	double divisor = event->unit == PROFILE_UNIT_NANOSECONDS ? NS_PER_SECOND : 1;
	struct counter_figure figure = {
		.kind = is_usage ? FIGURE_USAGE : FIGURE_EVENT,
		.name = profile_text(profile, event->name),
		.unit = units[event->unit < COUNT_OF(units) ? event->unit : PROFILE_UNIT_EVENTS],
		.domain = is_usage || !event->domain ? NULL : profile_text(profile, event->domain),
		.value = sum->scaled / divisor,
		.raw = sum->raw / divisor,
		.counted_share = sum->enabled_ns ? sum->running_ns / sum->enabled_ns : 1,
	};
	if (sum->unavailable)
		figure.unavailable = profile_text(profile, sum->unavailable);
	else if (!figure.counted_share)
		figure.unavailable =
			"it never had its turn on the hardware; count fewer events at once";
	else if (sum->unseen_ns)
		figure.value *= sum->enabled_ns / (sum->enabled_ns - sum->unseen_ns);
	if (figure.unavailable)
		figure.value = NAN;
	return figure;
}

static void mean_add(struct mean *mean, const struct counter_figure *figure)
{
	struct counter_figure *so_far = &mean->figure;
	if (!figure->name)
		return;
	if (!mean->count++) {
		*so_far = *figure;
		return;
	}
	double step = figure->value - so_far->value;
	so_far->value += step / mean->count;
	mean->squares += step * (figure->value - so_far->value);
	so_far->raw += (figure->raw - so_far->raw) / mean->count;
	so_far->counted_share += (figure->counted_share - so_far->counted_share) / mean->count;
	so_far->unavailable = so_far->unavailable ?: figure->unavailable;
}

static struct error *close_repeat(struct work *work)
{
	uint32_t events = work->profile->events.count;
	for (uint32_t i = 0; i < events; i++) {
		work->figures[i] = figure_of_sum(work, i);
		work->sums[i] = (struct sum){0};
		mean_add(&work->means[i], &work->figures[i]);
	}
	struct metric_inputs inputs = {.figures = work->figures,
				       .figure_count = events,
				       .constants = work->constants,
				       .text = &work->totals->text};
	for (uint32_t i = 0; i < work->metrics->metrics.count && !work->only_event; i++) {
		struct counter_figure figure;
		TRY(counter_metric(&work->metrics->metrics.items[i], &inputs, &figure));
		mean_add(&work->means[events + i], &figure);
	}
	return NULL;
}

static struct error *close_scope(struct work *work, struct counted_scope scope)
{
	struct counter_totals *totals = work->totals;
	scope.first_figure = totals->figures.count;
	for (enum counter_kind kind = FIGURE_USAGE; kind <= FIGURE_METRIC; kind++) {
		for (uint32_t i = 0; i < totals->column_count; i++) {
			const struct mean *mean = &work->means[i];
			struct counter_figure figure = mean->figure;
			if (!mean->count || figure.kind != kind ||
			    (work->only_event && !event_names_match(work->only_event, figure.name)))
				continue;
			figure.column = i;
			figure.deviation =
				mean->count > 1 ? sqrt(mean->squares / (mean->count - 1)) : NAN;
			if (figure.unavailable)
				figure.value = figure.deviation = figure.raw =
					figure.counted_share = NAN;
			if (!vec_push(&totals->figures, figure))
				return error_no_memory();
		}
	}
	memset(work->means, 0, totals->column_count * sizeof(*work->means));
	scope.figure_count = totals->figures.count - scope.first_figure;
	return vec_push(&totals->scopes, scope) ? NULL : error_no_memory();
}

static struct counted_scope scope_of(const struct profile *profile, enum counts_by level,
				     const struct counter_entry *entry)
{
	struct counted_scope scope = {
		.level = level, .name = NULL, .pid = NO_INDEX, .tid = NO_INDEX, .rank = NO_INDEX};
	profile_string region = profile->counts.items[entry->count].region;
	scope.region = region ? profile_text(profile, region) : NULL;
	if (level == COUNTS_BY_RANK)
		scope.rank = entry->part;
	if (level == COUNTS_BY_RANK || level == COUNTS_BY_TOTAL)
		return scope;
	const struct profile_thread *thread =
		level == COUNTS_BY_THREAD ? &profile->threads.items[entry->part] : NULL;
	const struct profile_process *process =
		&profile->processes.items[thread ? thread->process : entry->part];
	scope.name = profile_text(profile, thread && thread->name ? thread->name : process->name);
	scope.pid = process->pid;
	scope.tid = thread ? thread->tid : NO_INDEX;
	scope.rank = process->rank;
	return scope;
}

static struct error *add_scopes(struct work *work, const struct filter *filter,
				enum counts_by level)
{
	SCOPED(counter_entries_fini) struct counter_entries entries = {0};
	TRY(counter_entries_init(&entries, work->profile, filter, level));
	work->totals->repeats = entries.repeats;
	const struct counter_entry *last = entries.list.count ? vec_last(&entries.list) : NULL;
	uint64_t visits = 0;
	vec_each(entry, &entries.list) {
		const struct profile_count *count = &work->profile->counts.items[entry->count];
		add_count(work, count);
		visits += work->usage_kinds[count->event] == USAGE_WALL_TIME ? count->entries : 0;
		bool ends_scope = entry == last || entry[1].part != entry->part ||
				  entry[1].region_order != entry->region_order;
		if (ends_scope || entry[1].repeat != entry->repeat)
			TRY(close_repeat(work));
		if (!ends_scope)
			continue;
		struct counted_scope scope = scope_of(work->profile, level, entry);
		scope.entries = visits;
		visits = 0;
		TRY(close_scope(work, scope));
	}
	return NULL;
}

static void find_constants(const struct profile *profile, double *constants)
{
	for (size_t i = 0; machine_constants[i].name; i++) {
		constants[i] = NAN;
		vec_each(fact, &profile->facts)
			if (isnan(constants[i]) &&
			    text_equal(profile_text(profile, fact->key), machine_constants[i].name))
				constants[i] = strtod(profile_text(profile, fact->value), NULL);
	}
}

static struct error *check_filter(const struct profile *profile, const struct filter *filter)
{
	if (filter_has_time(filter) || filter->modules.count || filter_names_functions(filter))
		return error_new(ERROR_USAGE, "counts have no stacks and no timeline to filter");
	struct suggestions nearest = {.wanted = filter->event};
	vec_each(event, &profile->events) {
		const char *name = profile_text(profile, event->name);
		if (!filter->event || event_names_match(name, filter->event))
			return NULL;
		suggestions_offer(&nearest, name);
	}
	return suggestions_advise(&nearest, error_new(ERROR_NOT_FOUND, "no event '%s' was counted",
						      filter->event ?: ""));
}

struct error *counter_totals_init(struct counter_totals *out, const struct profile *profile,
				  const struct metric_table *metrics, const struct filter *filter,
				  enum counts_by by)
{
	uint32_t events = profile->events.count;
	if (events > MAX_EVENTS)
		return error_new(ERROR_LIMIT, "counts of more than %d events", MAX_EVENTS);
	TRY(check_filter(profile, filter));
	out->column_count = events + metrics->metrics.count;
	SCOPED(work_fini)
	struct work work = {
		.totals = out, .profile = profile, .metrics = metrics, .only_event = filter->event};
	work.usage_kinds = arena_calloc(&work.arena, events, sizeof(*work.usage_kinds));
	work.sums = arena_calloc(&work.arena, events, sizeof(*work.sums));
	work.figures = arena_calloc(&work.arena, events, sizeof(*work.figures));
	work.means = arena_calloc(&work.arena, out->column_count, sizeof(*work.means));
	if (!work.usage_kinds || !work.sums || !work.figures || !work.means)
		return error_no_memory();
	for (uint32_t i = 0; i < events; i++)
		work.usage_kinds[i] =
			usage_kind_of(profile_text(profile, profile->events.items[i].name));
	find_constants(profile, work.constants);

	TRY(add_scopes(&work, filter, COUNTS_BY_TOTAL));
	if (!out->scopes.count)
		return error_new(ERROR_NOT_FOUND, "no counts pass the filters");
	return by == COUNTS_BY_TOTAL ? NULL : add_scopes(&work, filter, by);
}

void counter_totals_fini(struct counter_totals *totals)
{
	vec_fini(&totals->scopes);
	vec_fini(&totals->figures);
	arena_fini(&totals->text);
}
