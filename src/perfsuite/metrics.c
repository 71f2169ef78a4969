#include "perfsuite/metrics.h"

#include <math.h>
#include <stdio.h>

#include "base/io/buffer.h"
#include "events/event.h"
#include "events/formula.h"
#include "perfsuite/xml/tree.h"

const struct ps_metric ps_stock_metrics[] = {
	{"Graduated instructions per cycle", "PAPI_TOT_INS / PAPI_TOT_CYC"},
	{"Floating point operations per cycle", "PAPI_FP_OPS / PAPI_TOT_CYC"},
	{"Ratio of mispredicted branches", "PAPI_BR_MSP / PAPI_BR_INS"},
	{"Level 1 data cache miss ratio", "PAPI_L1_DCM / PAPI_L1_DCA"},
	{"Level 2 cache miss ratio", "PAPI_L2_TCM / PAPI_L2_TCA"},
	{"Level 3 cache miss ratio", "PAPI_L3_TCM / PAPI_L3_TCA"},
	{"Level 1 data cache line reuse", "(PAPI_L1_DCA - PAPI_L1_DCM) / PAPI_L1_DCM"},
	{"Level 2 cache line reuse", "(PAPI_L2_TCA - PAPI_L2_TCM) / PAPI_L2_TCM"},
	{"Level 3 cache line reuse", "(PAPI_L3_TCA - PAPI_L3_TCM) / PAPI_L3_TCM"},
	{"Bandwidth used to level 1 cache (MB/s)", "PAPI_L1_DCM * l1cacheline / cpusecs / 1000000"},
	{"Bandwidth used to level 2 cache (MB/s)", "PAPI_L2_TCM * l2cacheline / cpusecs / 1000000"},
	{"Bandwidth used to level 3 cache (MB/s)", "PAPI_L3_TCM * l3cacheline / cpusecs / 1000000"},
	{"% cycles stalled on any resource", "100 * PAPI_RES_STL / PAPI_TOT_CYC"},
	{"MFLOPS (cycles)", "PAPI_FP_OPS / cpusecs / 1000000"},
	{"MFLOPS (wall clock)", "PAPI_FP_OPS / wallsecs / 1000000"},
	{"MIPS (cycles)", "PAPI_TOT_INS / cpusecs / 1000000"},
	{"MIPS (wall clock)", "PAPI_TOT_INS / wallsecs / 1000000"},
	{"CPU time (seconds)", "cpusecs"},
	{"Wall clock time (seconds)", "wallsecs"},
	{"% CPU utilization", "100 * cpusecs / wallsecs"},
	{0},
};

void ps_metrics_fini(struct ps_metrics *metrics)
{
	vec_fini(&metrics->list);
	arena_fini(&metrics->text);
}

static struct error *translate(const struct xml_node *node, struct buffer *out);

static const char *sign_of(const struct xml_node *node)
{
	static const char *const signs[][2] = {{"plus", " + "},
					       {"minus", " - "},
					       {"times", " * "},
					       {"divide", " / "},
					       {"abs", ""}};
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (xml_is(node, signs[i][0]))
			return signs[i][1];
	return NULL;
}

/* The operands are `first` and those after it. */
static struct error *translate_operation(const struct xml_node *node, const struct xml_node *first,
					 struct buffer *out)
{
	const char *sign = sign_of(node);
	if (!sign)
		return xml_fault(node,
				 "expected plus, minus, times, divide, abs, cn or ci, not <%s>",
				 node->name);
	if (!first || (*sign ? !first->next : !!first->next))
		return xml_fault(node, "<%s> takes %s", node->name,
				 *sign ? "two operands" : "one operand");
	buffer_put_text(out, *sign ? "(" : "abs(");
	for (const struct xml_node *operand = first; operand; operand = operand->next) {
		TRY(translate(operand, out));
		buffer_put_text(out, operand->next ? sign : ")");
	}
	return NULL;
}

static struct error *translate(const struct xml_node *node, struct buffer *out)
{
	const struct xml_node *first = node->first_child;
	char text[FORMULA_MAX_NAME + 64];
	if (xml_is(node, "cn")) {
		double value = 0;
		TRY(xml_number(node, NULL, &value));
		snprintf(text, sizeof(text), value < 0 ? "(0 - %.17g)" : "%.17g", fabs(value));
	} else if (xml_is(node, "ci")) {
		if (!*node->text || strchr(node->text, '"') ||
		    strlen(node->text) > FORMULA_MAX_NAME)
			return xml_fault(node, "<ci> must hold a name");
		snprintf(text, sizeof(text), "\"%s\"", node->text);
	} else if (xml_is(node, "apply") && first) {
		// PerfSuite's operators enclose their operands; MathML's go before them.
		return first->next ? translate_operation(first, first->next, out)
				   : translate(first, out);
	} else {
		return translate_operation(node, first, out);
	}
	buffer_put_text(out, text);
	return NULL;
}

static const char *label_of(const struct xml_node *metric)
{
	xml_each(description, metric, "description")
		if (xml_attribute_is(description, "lang", "en_US"))
			return description->text;
	return xml_child_text(metric, "description") ?: xml_child_text(metric, "name");
}

static double any_value(__attribute__((unused)) void *context,
			__attribute__((unused)) const char *name)
{
	return 1;
}

static struct error *read_metric(struct ps_metrics *metrics, const struct xml_node *node)
{
	const struct xml_node *definition;
	TRY(xml_require(node, "definition", &definition));
	if (!label_of(node))
		return xml_fault(node, "the metric has no <name> or <description>");
	if (!definition->first_child || definition->first_child->next)
		return xml_fault(definition, "<definition> must hold one <apply>");
	SCOPED(buffer_fini) struct buffer formula = {0};
	TRY(translate(definition->first_child, &formula));
	struct ps_metric metric = {.label = label_of(node)};
	if (!buffer_text(&formula) ||
	    !(metric.formula = arena_copy(&metrics->text, formula.data, formula.size)) ||
	    !vec_push(&metrics->list, metric))
		return error_no_memory();
	return error_wrap(formula_evaluate(metric.formula, any_value, NULL, &(double){0}), "%s:%u",
			  node->path, node->line);
}

struct error *ps_metrics_read(struct ps_metrics *metrics, struct bytes file, const char *path)
{
	const struct xml_node *root, *first;
	TRY(xml_parse(file, path, &metrics->text, &root));
	if (!xml_is(root, "psmetrics"))
		return xml_fault(root, "expected <psmetrics>, not <%s>", root->name);
	TRY(xml_require(root, "metric", &first));
	xml_each(node, root, "metric")
		TRY(read_metric(metrics, node));
	return NULL;
}

static const struct ps_event *find_event(const struct ps_report *report, const char *name)
{
	vec_each(event, &report->counts)
		if (strcasecmp(event->name, name) == 0)
			return event;
	vec_each(event, &report->counts)
		if (event_names_match(event->name, name))
			return event;
	return NULL;
}

static double count_of(const struct ps_event *event)
{
	return event && !event->unavailable ? (double)event->count : NAN;
}

static double megahertz(const struct ps_report *report)
{
	return report->machine && report->machine->mhz > 0 ? report->machine->mhz : NAN;
}

/* PerfSuite takes it from the cycles. Without those, the kernel's own figure serves. */
static double cpu_seconds(const struct ps_report *report)
{
	double seconds = count_of(find_event(report, "PAPI_TOT_CYC")) / megahertz(report) / 1e6;
	return isnan(seconds) ? report->run.user_seconds + report->run.system_seconds : seconds;
}

static double describe(const struct ps_report *report, const char *name)
{
	if (strcasecmp(name, "cpusecs") == 0)
		return cpu_seconds(report);
	if (strcasecmp(name, "wallsecs") == 0)
		return report->run.wall_seconds;
	if (strcasecmp(name, "mhz") == 0)
		return megahertz(report);
	if (!report->machine)
		return NAN;
	vec_each(cache, &report->machine->caches) {
		char line_name[32];
		snprintf(line_name, sizeof(line_name), "l%ucacheline", cache->level);
		if (strcasecmp(name, line_name) == 0 && cache->kind != CACHE_INSTRUCTION)
			return cache->line_bytes ? (double)cache->line_bytes : NAN;
	}
	return NAN;
}

struct evaluation {
	const struct ps_report *report;
	struct ps_metric_value result;
};

static double look_up(void *context, const char *name)
{
	struct evaluation *evaluation = context;
	const struct ps_event *event = find_event(evaluation->report, name);
	double value = event ? count_of(event) : describe(evaluation->report, name);
	evaluation->result.is_relevant &= event || !isnan(value);
	if (isnan(value) && !*evaluation->result.lacking)
		snprintf(evaluation->result.lacking, sizeof(evaluation->result.lacking), "%s",
			 name);
	return value;
}

struct ps_metric_value ps_metric_evaluate(const struct ps_metric *metric,
					  const struct ps_report *report)
{
	struct evaluation evaluation = {report, {.value = NAN, .is_relevant = true}};
	// The formula was checked when it was read.
	error_free(
		formula_evaluate(metric->formula, look_up, &evaluation, &evaluation.result.value));
	return evaluation.result;
}
