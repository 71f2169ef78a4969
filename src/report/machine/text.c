#include "base/text/text.h"
#include "base/io/buffer.h"
#include "events/core_kinds.h"
#include "report/machine/survey.h"

static struct figure figure_bytes(uint64_t bytes)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
	double amount = (double)bytes;
	size_t unit = 0;
	for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
		amount /= 1024;
	struct figure figure;
	snprintf(figure.text, sizeof(figure.text), "%.4g %s", amount, units[unit]);
	return figure;
}

static struct figure figure_ways(uint32_t ways)
{
	struct figure figure = {""};
	if (ways == FULLY_ASSOCIATIVE)
		return (struct figure){", fully associative"};
	if (ways)
		snprintf(figure.text, sizeof(figure.text), ", %u-way", ways);
	return figure;
}

static void write_processor(const struct machine *machine, FILE *stream, struct text_style style)
{
	paragraph_write(stream, style, "CPU", "%s (%s, family %u, model %u, stepping %u)",
			machine->brand, machine->vendor, machine->family, machine->model,
			machine->stepping);
	char speed[32] = "";
	if (machine->mhz > 0)
		snprintf(speed, sizeof(speed), ", %.0f MHz", machine->mhz);
	paragraph_write(stream, style, "", "%u socket%s, %u core%s, %u CPU%s%s%s", machine->sockets,
			plural(machine->sockets), machine->cores, plural(machine->cores),
			machine->cpus, plural(machine->cpus), speed,
			machine->is_virtual ? ", in a virtual machine" : "");
	const struct core_kinds *kinds = core_kinds_get();
	for (uint32_t i = 0; kinds->is_hybrid && i < kinds->count; i++)
		paragraph_write(stream, style, i ? "" : "Cores", "%s: CPUs %s", kinds->of[i].pmu,
				kinds->of[i].cpus);
	vec_each(cache, &machine->caches)
		paragraph_write(stream, style, cache == machine->caches.items ? "Caches" : "",
				"L%u %s: %s, %u-byte lines%s, for CPUs %s", cache->level,
				cache_kind_names[cache->kind], figure_bytes(cache->bytes).text,
				cache->line_bytes, figure_ways(cache->ways).text, cache->cpus);
	if (!machine->caches.count)
		paragraph_write(stream, style, "Caches", "the kernel does not say");
	vec_each(tlb, &machine->tlbs)
		paragraph_write(stream, style, tlb == machine->tlbs.items ? "TLBs" : "",
				"L%u %s: %u entries for %s pages%s", tlb->level,
				cache_kind_names[tlb->kind], tlb->entries, tlb->pages,
				figure_ways(tlb->ways).text);
	if (!machine->tlbs.count)
		paragraph_write(stream, style, "TLBs", "the processor does not say");
}

static void write_memory(const struct machine *machine, FILE *stream, struct text_style style)
{
	paragraph_write(
		stream, style, "Memory", "%s, %s available; %s pages; transparent huge pages: %s",
		figure_bytes(machine->memory_bytes).text,
		figure_bytes(machine->available_bytes).text, figure_bytes(machine->page_bytes).text,
		*machine->huge_pages ? machine->huge_pages : "none");
	vec_each(node, &machine->nodes)
		paragraph_write(stream, style, node == machine->nodes.items ? "NUMA" : "",
				"node %u: %s, CPUs %s, distances %s", node->number,
				figure_bytes(node->memory_bytes).text,
				*node->cpus ? node->cpus : "none", node->distances);
	if (!machine->nodes.count)
		paragraph_write(stream, style, "NUMA", "the kernel has no nodes");
}

static void write_each(const char *label, const ability_list *list, FILE *stream,
		       struct text_style style)
{
	fputc('\n', stream);
	vec_each(ability, list)
		paragraph_write(stream, style, ability == list->items ? label : "", "%s (%s): %s%s",
				ability->name, ability->description,
				ability->unavailable ? "unavailable: " : "works",
				ability->unavailable ?: "");
}

/* Those with the reason of `first`, unless an earlier one had it. */
static struct error *write_alike(const char *label, const ability_list *list,
				 const struct ability *first, FILE *stream, struct text_style style)
{
	SCOPED(buffer_fini) struct buffer names = {0};
	vec_each(ability, list) {
		if (!text_equal(ability->unavailable ?: "", first->unavailable ?: ""))
			continue;
		if (ability < first)
			return NULL;
		buffer_put_text(&names, " ");
		buffer_put_text(&names, ability->name);
	}
	if (!buffer_text(&names))
		return error_no_memory();
	paragraph_write(stream, style, label, "%s%s:%s",
			first->unavailable ? "unavailable, since " : "available",
			first->unavailable ?: "", buffer_text(&names));
	return NULL;
}

static struct error *write_by_reason(const char *label, const ability_list *list, FILE *stream,
				     struct text_style style)
{
	fputc('\n', stream);
	vec_each(ability, list)
		TRY(write_alike(ability == list->items ? label : "", list, ability, stream, style));
	return NULL;
}

struct error *machine_survey_write_text(const struct machine_survey *survey, FILE *stream,
					struct text_style style)
{
	const struct machine *machine = &survey->machine;
	paragraph_write(stream, style, "Sonde", "%s", SONDE_VERSION);
	paragraph_write(stream, style, "Host", "%s", machine->host);
	paragraph_write(stream, style, "Kernel", "Linux %s on %s; perf_event_paranoid is %ld",
			machine->kernel, machine->arch, survey->paranoid);
	write_processor(machine, stream, style);
	write_memory(machine, stream, style);
	write_each("Parts", &survey->parts, stream, style);
	write_each("Samplers", &survey->samplers, stream, style);
	TRY(write_by_reason("Events", &survey->events, stream, style));
	if (survey->native_model)
		paragraph_write(stream, style, "", "native names are those of %s",
				survey->native_model);
	return write_by_reason("Metrics", &survey->metrics, stream, style);
}
