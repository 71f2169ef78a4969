#include "perfsuite/read.h"

#include <math.h>

#include "perfsuite/machine_xml.h"

enum {
	MOST_EVENTS = 1000,	     // of a report
	MOST_PROFILES = 64,	     // likewise
	MOST_NAME_BYTES = 256 << 20, // of a file's samples: what a name costs grows with its lines
};

/* So that no sum of samples, or of their nanoseconds, overflows. */
static const uint64_t most_samples = UINT64_C(1) << 40;

/* The tree is many times the size of what we keep of it, and so is dropped after reading. */
struct reader {
	struct ps_document *document;
	const char *path;
	uint64_t sample_sum; // of the last report
	size_t name_bytes;
	bool is_out_of_memory;
};

static const char *keep(struct reader *reader, const char *text)
{
	const char *copy = text ? arena_strdup(&reader->document->text, text) : NULL;
	reader->is_out_of_memory |= text && !copy;
	return copy;
}

static const char *keep_attribute(struct reader *reader, const struct xml_node *node,
				  const char *name, const char *otherwise)
{
	const char *value = xml_attribute(node, name);
	return keep(reader, value && *value ? value : NULL) ?: otherwise;
}

static struct error *read_id(const struct xml_node *node, const char *attribute, uint32_t *out)
{
	uint64_t value = *out;
	TRY(xml_integer(node, attribute, 10, &value));
	if (value > UINT32_MAX)
		return xml_fault(node, "the number in <%s> is too large", node->name);
	*out = value;
	return NULL;
}

static struct error *read_seconds(const struct xml_node *node, double per_second, double *out)
{
	double value = NAN;
	TRY(xml_number(node, NULL, &value));
	value /= per_second;
	*out = value >= 0 && value < 1e10 ? value : NAN;
	return NULL;
}

static struct error *read_times(const struct xml_node *node, struct ps_report *report)
{
	const struct xml_node *wall = xml_child(node, "wallclock");
	const struct xml_node *cpu = xml_child(node, "cputime");
	double ticks_per_second = report->machine ? report->machine->mhz * 1e6 : NAN;
	TRY(read_seconds(wall, xml_attribute_is(wall, "units", "seconds") ? 1 : ticks_per_second,
			 &report->run.wall_seconds));
	TRY(read_seconds(xml_child(cpu, "usertime"), 1, &report->run.user_seconds));
	return read_seconds(xml_child(cpu, "systemtime"), 1, &report->run.system_seconds);
}

/* `node` is the one that holds <date>, <hostname> and so on. */
static struct error *read_run(struct reader *reader, const struct xml_node *node,
			      struct ps_report *report)
{
	struct ps_run *run = &report->run;
	run->date = keep(reader, xml_child_text(node, "date"));
	run->host = keep(reader, xml_child_text(node, "hostname"));
	run->domain_name = keep(reader, xml_child_text(node, "domainname"));
	run->user = keep(reader, xml_child_text(node, "username"));
	run->command = keep(reader, xml_child_text(node, "command"));
	run->annotation = keep(reader, xml_child_text(node, "annotation"));
	report->companion = keep(reader, xml_child_text(node, "?sonde-profile"));
	TRY(read_id(xml_child(node, "pid"), NULL, &run->pid));
	TRY(read_id(xml_child(node, "thread"), NULL, &run->thread));
	TRY(read_id(xml_child(node, "?sonde-rank"), NULL, &run->rank));
	const struct xml_node *machine_node = xml_child(node, "machineinfo");
	if (machine_node) {
		struct machine *machine = ps_document_add_machine(reader->document);
		report->machine = machine;
		TRY(machine ? ps_machine_read(machine_node, &reader->document->text, machine)
			    : error_no_memory());
	}
	return read_times(node, report);
}

static struct error *add_report(struct reader *reader, enum ps_kind kind,
				const struct xml_node *root, struct ps_report **out)
{
	struct ps_report *report = *out = ps_document_add_report(reader->document, kind);
	if (!report)
		return error_no_memory();
	reader->sample_sum = 0;
	report->source = reader->path;
	report->generator = keep_attribute(reader, root, "generator", NULL);
	return NULL;
}

static void read_class(struct reader *reader, const struct xml_node *node, struct ps_report *report)
{
	report->class = keep_attribute(reader, node, "class", report->class);
	report->version = keep_attribute(reader, node, "version", NULL);
	report->domain = keep_attribute(reader, node, "domain", report->domain);
}

static struct error *read_count(struct reader *reader, const struct xml_node *node,
				struct ps_event *event)
{
	if (xml_is(node, "?sonde-unavailable")) {
		const char *space = strchrnul(node->text, ' ');
		event->name = arena_copy(&reader->document->text, node->text, space - node->text);
		event->unavailable = keep(reader, *space ? space + 1 : space);
		return event->name ? NULL : error_no_memory();
	}
	event->name = keep_attribute(reader, node, "name", NULL);
	event->is_derived = xml_attribute_is(node, "derived", "yes");
	if (!event->name)
		return xml_fault(node, "<hwpcevent> has no name");
	// Multiplexing made PAPI's derived events come out below zero at times.
	if (node->text[0] == '-' && node->text[1] >= '1' && node->text[1] <= '9')
		event->unavailable = "the report has a count below zero";
	return event->unavailable ? NULL : xml_integer(node, NULL, 10, &event->count);
}

static struct error *read_counts(struct reader *reader, const struct xml_node *data,
				 struct ps_report *report)
{
	report->is_multiplexed = xml_attribute_is(data, "multiplexed", "yes");
	for (const struct xml_node *node = data->first_child; node; node = node->next) {
		if (!xml_is(node, "hwpcevent") && !xml_is(node, "?sonde-unavailable"))
			continue;
		if (report->counts.count == MOST_EVENTS)
			return xml_fault(node, "a report can have at most %d events", MOST_EVENTS);
		if (!vec_push(&report->counts, (struct ps_event){0}))
			return error_no_memory();
		TRY(read_count(reader, node, vec_last(&report->counts)));
	}
	return NULL;
}

static struct error *read_event(struct reader *reader, const struct xml_node *event,
				const struct xml_node *period, struct ps_report *report)
{
	report->domain = keep_attribute(reader, event, "domain", report->domain);
	report->event = keep_attribute(reader, event, "name", report->class);
	TRY(xml_integer(period, NULL, 10, &report->period));
	if (ps_report_is_timer(report) && !report->period)
		report->period = PS_TIMER_TICK_US;
	return report->period > most_samples ? xml_fault(period, "the period is too large") : NULL;
}

/* To the last module. */
static struct error *add_sample(struct reader *reader, const struct xml_node *node,
				struct ps_sample sample, struct ps_report *report)
{
	TRY(xml_integer(node, NULL, 10, &sample.count));
	if (sample.count > most_samples - reader->sample_sum)
		return xml_fault(node, "there are too many samples");
	reader->sample_sum += sample.count;
	sample.module = report->modules.count - 1;
	reader->name_bytes += strlen(vec_last(&report->modules)->path) + strlen(sample.file ?: "") +
			      strlen(sample.function ?: "");
	if (reader->name_bytes > MOST_NAME_BYTES)
		return xml_fault(node, "the names of all samples come to more than %d MB",
				 MOST_NAME_BYTES >> 20);
	return !sample.count || vec_push(&report->samples, sample) ? NULL : error_no_memory();
}

static struct error *read_total(const struct reader *reader, const struct xml_node *data,
				struct ps_report *report)
{
	TRY(xml_integer(xml_child(data, "totalsamples"), NULL, 10, &report->total_samples));
	report->total_samples = MAX(report->total_samples, reader->sample_sum);
	uint64_t nanoseconds;
	if (report->total_samples > most_samples ||
	    __builtin_mul_overflow(report->total_samples,
				   report->period * (ps_report_is_timer(report) ? 1000 : 1),
				   &nanoseconds))
		return xml_fault(data, "there are too many samples");
	return NULL;
}

static struct error *read_addresses(struct reader *reader, const struct xml_node *samples,
				    struct ps_report *report)
{
	uint64_t base = 16;
	TRY(xml_integer(samples, "pcbase", 10, &base));
	if (base != 8 && base != 10 && base != 16)
		return xml_fault(samples, "pcbase must be 8, 10 or 16");
	xml_each(node, samples, "sample") {
		struct ps_sample sample = {0};
		if (!xml_attribute(node, "pc"))
			return xml_fault(node, "<sample> has no pc");
		TRY(xml_integer(node, "pc", base, &sample.pc));
		TRY(add_sample(reader, node, sample, report));
	}
	return NULL;
}

static struct error *read_raw(struct reader *reader, const struct xml_node *data,
			      struct ps_report *report)
{
	const struct xml_node *event = xml_child(xml_child(data, "profileinfo"), "profileevent");
	TRY(read_event(reader, event, xml_child(event, "threshold"), report));
	xml_each(node, data, "module") {
		struct ps_module module = {.path = keep_attribute(reader, node, "file", NULL)};
		if (!module.path)
			return xml_fault(node, "<module> has no file");
		TRY(xml_integer(node, "offset", 16, &module.offset));
		if (!vec_push(&report->modules, module))
			return error_no_memory();
		xml_each(samples, node, "samples")
			TRY(read_addresses(reader, samples, report));
	}
	return read_total(reader, data, report);
}

static struct error *read_measured(struct reader *reader, const struct xml_node *root)
{
	const struct xml_node *counts = xml_child(root, "hwpceventdata");
	const struct xml_node *data = counts ?: xml_child(root, "hwpcprofiledata");
	if (!data)
		return xml_fault(root, "the report has no <hwpceventdata> or <hwpcprofiledata>");
	struct ps_report *report;
	TRY(add_report(reader, counts ? PS_COUNTS : PS_RAW, root, &report));
	TRY(read_run(reader, root, report));
	read_class(reader, data, report);
	return counts ? read_counts(reader, data, report) : read_raw(reader, data, report);
}

static struct error *read_lines(struct reader *reader, const struct xml_node *module,
				const char *path, struct ps_report *report)
{
	if (!vec_push(&report->modules, (struct ps_module){.path = path}))
		return error_no_memory();
	xml_each(file, module, "file") {
		struct ps_sample sample = {
			.file = keep_attribute(reader, file, "name", PS_UNKNOWN)};
		xml_each(function, file, "function") {
			sample.function = keep_attribute(reader, function, "name", PS_UNKNOWN);
			xml_each(line, function, "line") {
				sample.line = 0;
				TRY(read_id(line, "lineno", &sample.line));
				TRY(add_sample(reader, line, sample, report));
			}
		}
	}
	return NULL;
}

static struct error *read_mapped_profile(struct reader *reader, const struct xml_node *data,
					 struct ps_report *report)
{
	const struct xml_node *event = xml_child(data, "hwpcevent");
	report->mapper = keep_attribute(reader, data, "mapper", report->mapper);
	read_class(reader, event, report);
	TRY(read_event(reader, event, xml_child(data, "period"), report));
	xml_each(module, data, "module")
		TRY(read_lines(reader, module, keep_attribute(reader, module, "name", PS_UNKNOWN),
			       report));
	// The oldest form lists its modules apart, and does not say which holds a file.
	if (xml_child(data, "file")) {
		const struct xml_node *first = xml_child(xml_child(data, "modules"), "module");
		const struct xml_node *only = first && !xml_next_like(first) ? first : NULL;
		TRY(read_lines(reader, data, keep_attribute(reader, only, "name", PS_UNKNOWN),
			       report));
	}
	return read_total(reader, data, report);
}

static struct error *read_mapped(struct reader *reader, const struct xml_node *root)
{
	const struct xml_node *first;
	TRY(xml_require(root, "hwpcprofile", &first));
	unsigned count = 0;
	xml_each(data, root, "hwpcprofile") {
		if (++count > MOST_PROFILES)
			return xml_fault(data, "a report can have at most %d profiles",
					 MOST_PROFILES);
		struct ps_report *report;
		TRY(add_report(reader, PS_MAPPED, root, &report));
		if (data == first) {
			TRY(read_run(reader, xml_child(root, "executioninfo"), report));
		} else {
			report->run = report[-1].run;
			report->machine = report[-1].machine;
		}
		TRY(read_mapped_profile(reader, data, report));
	}
	return NULL;
}

static struct error *read_element(struct reader *reader, const struct xml_node *node)
{
	if (xml_is(node, "hwpcreport"))
		return read_measured(reader, node);
	if (xml_is(node, "hwpcprofilereport"))
		return read_mapped(reader, node);
	if (xml_is(node, "ps_hwpc_eventlist") || xml_is(node, "ps_hwpc_profile"))
		return xml_fault(node, "this is a configuration for 'psrun -c', and not a report");
	if (!xml_is(node, "multihwpcreport") && !xml_is(node, "multihwpcprofilereport"))
		return xml_fault(node, "<%s> is not one of PerfSuite's counting or profile reports",
				 node->name);
	uint32_t before = reader->document->reports.count;
	for (const struct xml_node *child = node->first_child; child; child = child->next)
		if (strcasestr(child->name, "report"))
			TRY(read_element(reader, child));
	return reader->document->reports.count > before
		       ? NULL
		       : xml_fault(node, "<%s> holds no report", node->name);
}

struct error *ps_document_read(struct ps_document *document, struct bytes file, const char *path)
{
	SCOPED(arena_fini) struct arena tree = {0};
	const struct xml_node *root;
	TRY(xml_parse(file, path, &tree, &root));
	struct reader reader = {.document = document};
	reader.path = keep(&reader, path);
	TRY(read_element(&reader, root));
	return reader.is_out_of_memory ? error_no_memory() : NULL;
}
