#include "perfsuite/machine_xml.h"

#include <inttypes.h>

/* These only describe, so what makes no sense is unknown and no reason to refuse a profile. */
static double number_in(const char *text)
{
	double value = strtod(text ?: "", NULL);
	return value > 0 && value < UINT32_MAX ? value : 0;
}

static double child_number(const struct xml_node *node, const char *name)
{
	// Of "1,995.000", the 1 must not be taken for the number.
	const char *text = xml_child_text(node, name) ?: "";
	return strchr(text, ',') ? 0 : number_in(text);
}

static uint32_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text ?: "", label);
	return found ? number_in(found + strlen(label)) : 0;
}

/* False for the Pentium 4's trace cache, which has no size in bytes. */
static bool read_kind(const struct xml_node *node, enum cache_kind *out)
{
	for (*out = CACHE_DATA; *out <= CACHE_UNIFIED; ++*out)
		if (xml_attribute_is(node, "type", cache_kind_names[*out]))
			return true;
	return false;
}

static uint32_t read_ways(const struct xml_node *node)
{
	if (xml_attribute_is(xml_child(node, "associativity"), "type", "full"))
		return FULLY_ASSOCIATIVE;
	return child_number(node, "associativity");
}

static bool read_caches(const struct xml_node *cpu, struct machine *out)
{
	xml_each(node, xml_child(cpu, "cacheinfo"), "cache") {
		struct machine_cache cache = {.level = number_in(xml_attribute(node, "level")),
					      .line_bytes = child_number(node, "linesize"),
					      .ways = read_ways(node),
					      .bytes = child_number(node, "size") * KB,
					      .cpus = ""};
		if (read_kind(node, &cache.kind) && !vec_push(&out->caches, cache))
			return false;
	}
	xml_each(node, xml_child(cpu, "tlbinfo"), "tlb") {
		struct machine_tlb tlb = {.level = number_in(xml_attribute(node, "level")),
					  .entries = child_number(node, "entries"),
					  .ways = read_ways(node),
					  .pages = ""};
		if (read_kind(node, &tlb.kind) && !vec_push(&out->tlbs, tlb))
			return false;
	}
	return true;
}

struct error *ps_machine_read(const struct xml_node *node, struct arena *texts, struct machine *out)
{
	const struct xml_node *cpu = xml_child(node, "cpuinfo");
	const char *cpuid = xml_child_text(cpu, "cpuidinfo");
	out->cpus = child_number(node, "cpucount");
	out->vendor = arena_strdup(texts, xml_child_text(cpu, "vendor") ?: "");
	out->brand = arena_strdup(texts, xml_child_text(cpu, "brand") ?: "");
	out->family = number_after(cpuid, "family:");
	out->model = number_after(cpuid, "model:");
	out->stepping = child_number(cpu, "revision");
	out->mhz = child_number(cpu, "clockspeed");
	out->memory_bytes = child_number(node, "memoryinfo") * MB;
	out->page_bytes = child_number(node, "syspagesize") * KB;
	return out->vendor && out->brand && read_caches(cpu, out) ? NULL : error_no_memory();
}

uint32_t ps_machine_cache_levels(const struct machine *machine)
{
	uint32_t levels = 0;
	vec_each(cache, &machine->caches)
		levels = MAX(levels, cache->level);
	return levels;
}

static void write_integer(struct xml_writer *xml, const char *name, const char *units,
			  uint64_t value)
{
	xml_open(xml, name);
	xml_set(xml, "units", units);
	xml_close_with(xml, "%" PRIu64, value);
}

static void open_level(struct xml_writer *xml, const char *name, enum cache_kind kind,
		       uint32_t level)
{
	xml_open(xml, name);
	xml_set(xml, "type", cache_kind_names[kind]);
	xml_set_number(xml, "level", "%u", level);
}

static void close_level(struct xml_writer *xml, uint32_t ways, uint32_t entries)
{
	xml_open(xml, "associativity");
	xml_set(xml, "type", ways == FULLY_ASSOCIATIVE ? "full" : "set");
	xml_close_with(xml, "%u", ways == FULLY_ASSOCIATIVE ? entries : ways);
	xml_close(xml);
}

static void write_caches(struct xml_writer *xml, const struct machine *machine)
{
	xml_open(xml, "cacheinfo");
	write_integer(xml, "levels", NULL, ps_machine_cache_levels(machine));
	vec_each(cache, &machine->caches) {
		open_level(xml, "cache", cache->kind, cache->level);
		write_integer(xml, "size", "KB", cache->bytes / KB);
		write_integer(xml, "linesize", "B", cache->line_bytes);
		close_level(xml, cache->ways, cache->bytes / MAX(cache->line_bytes, 1));
	}
	xml_close(xml);
	xml_open(xml, "tlbinfo");
	vec_each(tlb, &machine->tlbs) {
		open_level(xml, "tlb", tlb->kind, tlb->level);
		write_integer(xml, "entries", NULL, tlb->entries);
		close_level(xml, tlb->ways, tlb->entries);
	}
	xml_close(xml);
}

void ps_machine_write(struct xml_writer *xml, const struct machine *machine)
{
	xml_open(xml, "machineinfo");
	write_integer(xml, "cpucount", NULL, machine->cpus);
	xml_open(xml, "cpuinfo");
	xml_leaf(xml, "vendor", machine->vendor ?: "");
	xml_leaf(xml, "brand", machine->brand);
	xml_open(xml, "cpuidinfo");
	xml_close_with(xml, "family: %u, model: %u, stepping: %u", machine->family, machine->model,
		       machine->stepping);
	write_integer(xml, "revision", NULL, machine->stepping);
	xml_open(xml, "clockspeed");
	xml_set(xml, "units", "MHz");
	xml_close_with(xml, "%.3f", machine->mhz);
	write_caches(xml, machine);
	xml_close(xml);
	xml_open(xml, "memoryinfo");
	xml_set(xml, "units", "MB");
	xml_close_with(xml, "%.2f", (double)machine->memory_bytes / MB);
	write_integer(xml, "syspagesize", "KB", machine->page_bytes / KB);
	xml_close(xml);
}
