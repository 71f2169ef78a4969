#include "perfsuite/text.h"

#include <inttypes.h>

#include "base/text/escape.h"
#include "base/text/text.h"
#include "perfsuite/machine_xml.h"

enum { WIDTH = 80, LABEL_WIDTH = 25 };

void ps_text_rule(FILE *stream, char sign)
{
	for (int i = 0; i < WIDTH; i++)
		fputc(sign, stream);
	fputc('\n', stream);
}

void ps_text_title(FILE *stream, const char *title)
{
	fprintf(stream, "\n%s\n", title);
	ps_text_rule(stream, '=');
}

void ps_text_field(FILE *stream, const char *label, const char *text)
{
	if (!text || !*text)
		return;
	fprintf(stream, "%-*s: ", LABEL_WIDTH, label);
	escape_write(stream, text);
	fputc('\n', stream);
}

void ps_text_number(FILE *stream, const char *label, const char *format, ...)
{
	char text[128];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	ps_text_field(stream, label, text);
}

static const char *describe_ways(uint32_t ways, char text[static 32])
{
	snprintf(text, 32, ", %u-way", ways);
	return ways == FULLY_ASSOCIATIVE ? ", fully associative" : ways ? text : "";
}

static void write_caches(const struct machine *machine, FILE *stream)
{
	char label[48], ways[32];
	ps_text_title(stream, "Cache Information");
	ps_text_number(stream, "Cache levels", "%u", ps_machine_cache_levels(machine));
	vec_each(cache, &machine->caches) {
		snprintf(label, sizeof(label), "L%u %s cache", cache->level,
			 cache_kind_names[cache->kind]);
		ps_text_number(stream, label, "%" PRIu64 " KB, %u B lines%s", cache->bytes / KB,
			       cache->line_bytes, describe_ways(cache->ways, ways));
	}
	vec_each(tlb, &machine->tlbs) {
		snprintf(label, sizeof(label), "L%u %s TLB", tlb->level,
			 cache_kind_names[tlb->kind]);
		ps_text_number(stream, label, "%u entries%s%s%s%s", tlb->entries,
			       describe_ways(tlb->ways, ways), *tlb->pages ? ", for " : "",
			       tlb->pages, *tlb->pages ? " pages" : "");
	}
}

void ps_write_machine_text(const struct machine *machine, FILE *stream)
{
	ps_text_title(stream, "Processor and System Information");
	ps_text_number(stream, "Node CPUs", "%u", machine->cpus);
	ps_text_field(stream, "Vendor", machine->vendor);
	ps_text_field(stream, "Brand", machine->brand);
	ps_text_number(stream, "CPUID", "family: %u, model: %u, stepping: %u", machine->family,
		       machine->model, machine->stepping);
	ps_text_number(stream, "CPU Revision", "%u", machine->stepping);
	ps_text_number(stream, "Clock (MHz)", "%.3f", machine->mhz);
	ps_text_number(stream, "Memory (MB)", "%.2f", (double)machine->memory_bytes / MB);
	ps_text_number(stream, "Pagesize (KB)", "%" PRIu64, machine->page_bytes / KB);
	write_caches(machine, stream);
}

static void write_id(FILE *stream, const char *label, uint32_t id)
{
	if (id != NO_INDEX)
		ps_text_number(stream, label, "%u", id);
}

static void write_run(const struct ps_run *run, FILE *stream)
{
	ps_text_title(stream, "Execution Information");
	ps_text_field(stream, "Date", run->date);
	ps_text_field(stream, "Host", run->host);
	write_id(stream, "Process ID", run->pid);
	write_id(stream, "Thread", run->thread);
	write_id(stream, "Rank", run->rank);
	ps_text_field(stream, "User", run->user);
	ps_text_field(stream, "Command", run->command);
	ps_text_field(stream, "Annotation", run->annotation);
}

struct error *ps_write_text(const struct ps_report *report, const struct ps_text_options *options,
			    FILE *stream)
{
	fputs("PerfSuite Hardware Performance Summary Report\n", stream);
	write_run(&report->run, stream);
	if (!options->is_brief && report->machine && report->machine->cpus)
		ps_write_machine_text(report->machine, stream);
	if (report->kind != PS_COUNTS)
		return ps_write_profile_text(report, options->least_percent, stream);
	ps_write_counts_text(report, options->metrics, stream);
	return NULL;
}
