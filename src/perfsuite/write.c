#include "perfsuite/write.h"

#include <inttypes.h>
#include <math.h>

#include "base/text/text.h"
#include "perfsuite/machine_xml.h"

static const char *yes_or_no(bool value)
{
	return value ? "yes" : "no";
}

static void write_integer(struct xml_writer *xml, const char *name, uint64_t value)
{
	xml_open(xml, name);
	xml_close_with(xml, "%" PRIu64, value);
}

static void open_root(struct xml_writer *xml, const char *name, const char *generator)
{
	xml_open(xml, name);
	xml_set(xml, "xmlns:perfsuite", "http://perfsuite.ncsa.uiuc.edu/");
	xml_set(xml, "version", "0.4");
	xml_set(xml, "generator", generator);
}

static void write_place(struct xml_writer *xml, const struct ps_run *run)
{
	xml_leaf(xml, "date", run->date ?: "Thu Jan  1 00:00:00 1970");
	xml_leaf(xml, "hostname", run->host ?: "");
	xml_leaf(xml, "domainname", run->domain_name ?: "(none)");
}

/* TAU takes the wall clock for ticks whatever its units say. */
static void write_times(struct xml_writer *xml, const struct ps_report *report)
{
	const struct ps_run *run = &report->run;
	double ticks_per_second = report->machine ? round(report->machine->mhz * 1e3) * 1e3 : 0;
	double wall_seconds = isnan(run->wall_seconds) ? 0 : run->wall_seconds;
	xml_open(xml, "wallclock");
	xml_set(xml, "units", ticks_per_second > 0 ? "ticks" : "seconds");
	if (ticks_per_second > 0)
		xml_close_with(xml, "%.0f", wall_seconds * ticks_per_second);
	else
		xml_close_with(xml, "%.6f", wall_seconds);
	if (isnan(run->user_seconds + run->system_seconds))
		return;
	xml_open(xml, "cputime");
	xml_set(xml, "units", "seconds");
	xml_open(xml, "usertime");
	xml_close_with(xml, "%.6f", run->user_seconds);
	xml_open(xml, "systemtime");
	xml_close_with(xml, "%.6f", run->system_seconds);
	xml_close(xml);
}

static void write_run(struct xml_writer *xml, const struct ps_report *report)
{
	const struct ps_run *run = &report->run;
	char rank[16];
	snprintf(rank, sizeof(rank), "%u", run->rank);
	xml_instruction(xml, "sonde-rank", run->rank == NO_INDEX ? NULL : rank);
	write_place(xml, run);
	if (run->pid != NO_INDEX)
		write_integer(xml, "pid", run->pid);
	if (run->thread != NO_INDEX)
		write_integer(xml, "thread", run->thread);
	xml_leaf(xml, "username", run->user);
	xml_leaf(xml, "command", run->command);
	xml_leaf(xml, "annotation", run->annotation);
	write_times(xml, report);
	// A mapped profile must have one.
	if (report->machine || report->kind == PS_MAPPED)
		ps_machine_write(xml, report->machine ?: &(struct machine){0});
}

static void set_class(struct xml_writer *xml, const struct ps_report *report)
{
	xml_set(xml, "class", report->class);
	xml_set(xml, "version", report->version);
}

static void set_event(struct xml_writer *xml, const char *name)
{
	xml_set(xml, "type", ps_event_type(name));
	xml_set(xml, "name", name);
}

static void write_counts(struct xml_writer *xml, const struct ps_report *report)
{
	xml_open(xml, "hwpceventdata");
	set_class(xml, report);
	xml_set(xml, "domain", report->domain);
	xml_set(xml, "multiplexed", yes_or_no(report->is_multiplexed));
	vec_each(event, &report->counts) {
		if (event->unavailable) {
			char text[1024];
			snprintf(text, sizeof(text), "%s %s", event->name, event->unavailable);
			xml_instruction(xml, "sonde-unavailable", text);
			continue;
		}
		xml_open(xml, "hwpcevent");
		set_event(xml, event->name);
		xml_set(xml, "derived", yes_or_no(event->is_derived));
		xml_close_with(xml, "%" PRIu64, event->count);
	}
	xml_close(xml);
}

static void write_addresses(struct xml_writer *xml, const struct ps_report *report)
{
	uint32_t next = 0;
	for (uint32_t module = 0; module < report->modules.count; module++) {
		xml_open(xml, "module");
		xml_set(xml, "file", report->modules.items[module].path);
		xml_set_number(xml, "offset", "%" PRIx64, report->modules.items[module].offset);
		xml_open(xml, "samples");
		xml_set(xml, "pcbase", "16");
		for (; next < report->samples.count && report->samples.items[next].module == module;
		     next++) {
			xml_open(xml, "sample");
			xml_set_number(xml, "pc", "%" PRIx64, report->samples.items[next].pc);
			xml_close_with(xml, "%" PRIu64, report->samples.items[next].count);
		}
		xml_close(xml);
		xml_close(xml);
	}
}

static void write_raw(struct xml_writer *xml, const struct ps_report *report)
{
	xml_open(xml, "hwpcprofiledata");
	set_class(xml, report);
	xml_open(xml, "profileinfo");
	xml_open(xml, "profileevent");
	xml_set(xml, "domain", report->domain);
	set_event(xml, report->event);
	xml_set(xml, "derived", "no");
	if (report->period)
		write_integer(xml, "threshold", report->period);
	xml_close(xml);
	xml_close(xml);
	write_integer(xml, "totalsamples", report->total_samples);
	write_addresses(xml, report);
	xml_close(xml);
}

static void write_measured(struct xml_writer *xml, const struct ps_report *report)
{
	open_root(xml, "hwpcreport", report->generator);
	xml_set(xml, "mode", report->kind == PS_RAW ? "profile" : "count");
	xml_instruction(xml, "sonde-profile", report->companion);
	write_run(xml, report);
	if (report->kind == PS_RAW)
		write_raw(xml, report);
	else
		write_counts(xml, report);
	xml_close(xml);
}

/* How many of module, file and function they have in common, from the outside in. */
static unsigned shared_levels(const struct ps_sample *a, const struct ps_sample *b)
{
	if (!a || a->module != b->module)
		return 0;
	if (!text_equal(a->file, b->file))
		return 1;
	return text_equal(a->function, b->function) ? 3 : 2;
}

static void write_lines(struct xml_writer *xml, const struct ps_report *report)
{
	static const char *const levels[] = {"module", "file", "function"};
	const struct ps_sample *previous = NULL;
	unsigned outside = xml->depth;
	vec_each(sample, &report->samples) {
		const char *names[] = {report->modules.items[sample->module].path, sample->file,
				       sample->function};
		unsigned level = shared_levels(previous, sample);
		while (xml->depth > outside + level)
			xml_close(xml);
		for (; level < COUNT_OF(levels); level++) {
			xml_open(xml, levels[level]);
			xml_set(xml, "name", names[level]);
		}
		xml_open(xml, "line");
		xml_set_number(xml, "lineno", "%u", sample->line);
		xml_close_with(xml, "%" PRIu64, sample->count);
		previous = sample;
	}
	while (xml->depth > outside)
		xml_close(xml);
}

static void write_mapped(struct xml_writer *xml, const struct ps_report *report)
{
	open_root(xml, "hwpcprofilereport", PS_GENERATOR);
	// PerfSuite put the time and host of the mapping here, so that no two results were equal.
	write_place(xml, &report->run);
	xml_open(xml, "executioninfo");
	write_run(xml, report);
	xml_close(xml);
	xml_open(xml, "hwpcprofile");
	xml_set(xml, "mapper", report->mapper);
	xml_open(xml, "hwpcevent");
	set_class(xml, report);
	set_event(xml, report->event);
	xml_set(xml, "domain", report->domain);
	xml_close(xml);
	write_integer(xml, "period", report->period);
	write_integer(xml, "totalsamples", report->total_samples);
	write_lines(xml, report);
	xml_close(xml);
	xml_close(xml);
}

void ps_write_xml(const struct ps_report *reports, size_t count, bool wrapped, unsigned indent,
		  FILE *stream)
{
	struct xml_writer xml = {.stream = stream, .indent = indent};
	bool is_mapped = reports->kind == PS_MAPPED;
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", stream);
	if (wrapped || count > 1)
		open_root(&xml, is_mapped ? "multihwpcprofilereport" : "multihwpcreport",
			  PS_GENERATOR);
	for (size_t i = 0; i < count; i++)
		(is_mapped ? write_mapped : write_measured)(&xml, &reports[i]);
	if (xml.depth)
		xml_close(&xml);
}
