#include "analysis/counters/metric.h"

#include <math.h>

#include "base/text/text.h"
#include "events/formula.h"
#include "events/machine.h"
#include "events/usage.h"

struct evaluation {
	const struct metric_inputs *inputs;
	char absent[FORMULA_MAX_NAME + 1];	  // the first name without a figure
	const struct counter_figure *unavailable; // the first without a value
	const char *domain;
	bool mixes_domains;
	double counted_share;
};

/* Of several with one name, the first that was counted in both domains, or else the first. */
static const struct counter_figure *find_figure(const struct metric_inputs *inputs,
						const char *name)
{
	enum event_domain wanted = EVENT_DOMAIN_PERMITTED;
	char bare[FORMULA_MAX_NAME + 1] = "";
	memcpy(bare, name, event_name_split(name, &wanted));
	const struct counter_figure *first = NULL;
	for (uint32_t i = 0; i < inputs->figure_count; i++) {
		const struct counter_figure *figure = &inputs->figures[i];
		if (!figure->name || !event_names_match(figure->name, bare))
			continue;
		if (text_equal(figure->domain ?: "",
			       event_domain_names[MIN(wanted, EVENT_DOMAIN_ALL)]))
			return figure;
		first = first ?: figure;
	}
	return wanted == EVENT_DOMAIN_PERMITTED ? first : NULL;
}

static double look_up(void *context, const char *name)
{
	struct evaluation *evaluation = context;
	const struct metric_inputs *inputs = evaluation->inputs;
	for (size_t i = 0; machine_constants[i].name; i++)
		if (strcasecmp(machine_constants[i].name, name) == 0 &&
		    !isnan(inputs->constants[i]))
			return inputs->constants[i];
	const struct counter_figure *figure = find_figure(inputs, name);
	// A thread or a region has no account of its own.
	if (!figure && usage_kind_of(name) == USAGE_CPU_TIME)
		figure = find_figure(inputs, "task-clock");
	if (!figure) {
		if (!*evaluation->absent)
			snprintf(evaluation->absent, sizeof(evaluation->absent), "%s", name);
		return NAN;
	}
	if (figure->unavailable && !evaluation->unavailable)
		evaluation->unavailable = figure;
	if (figure->domain && text_equal(figure->unit, "events")) {
		evaluation->domain = evaluation->domain ?: figure->domain;
		evaluation->mixes_domains |= !text_equal(evaluation->domain, figure->domain);
	}
	evaluation->counted_share = MIN(evaluation->counted_share, figure->counted_share);
	return figure->value;
}

/* NULL without memory. */
static const char *explain(const struct evaluation *evaluation, bool is_mixed)
{
	struct arena *text = evaluation->inputs->text;
	if (*evaluation->absent)
		return arena_format(text, "it needs %s, which was not counted", evaluation->absent);
	if (evaluation->unavailable)
		return arena_format(text, "it needs %s: %s", evaluation->unavailable->name,
				    evaluation->unavailable->unavailable);
	return is_mixed ? "its events were counted in different domains" : "it divides by zero";
}

struct error *counter_metric(const struct metric *metric, const struct metric_inputs *inputs,
			     struct counter_figure *out)
{
	struct evaluation evaluation = {.inputs = inputs, .counted_share = 1};
	*out = (struct counter_figure){.kind = FIGURE_METRIC, .unit = metric->unit, .raw = NAN};
	TRY(formula_evaluate(metric->formula, look_up, &evaluation, &out->value));
	if (*evaluation.absent && !metric->is_asked_for)
		return NULL;
	out->name = metric->name;
	out->counted_share = evaluation.counted_share;
	// A user may well mean to set one domain against the other.
	bool is_mixed = evaluation.mixes_domains && metric->is_built_in;
	if (!isnan(out->value) && !is_mixed)
		return NULL;
	out->unavailable = explain(&evaluation, is_mixed);
	return out->unavailable ? NULL : error_no_memory();
}
