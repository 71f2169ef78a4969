#include "base/text/json.h"
#include "events/core_kinds.h"
#include "report/machine/survey.h"
#include "report/records.h"

static void put_text(struct json *json, const char *key, const char *text)
{
	json_string(json, key, text && *text ? text : NULL);
}

static void put_amount(struct json *json, const char *key, double amount)
{
	json_number(json, key, amount ?: NAN);
}

static void put_ways(struct json *json, uint32_t ways)
{
	put_amount(json, "ways", ways == FULLY_ASSOCIATIVE ? 0 : ways);
	json_bool(json, "fully_associative", ways == FULLY_ASSOCIATIVE);
}

static void write_cpu(struct json *json, const struct machine_survey *survey)
{
	const struct machine *machine = &survey->machine;
	json_begin_object(json, "cpu");
	put_text(json, "vendor", machine->vendor);
	put_text(json, "brand", machine->brand);
	json_unsigned(json, "family", machine->family);
	json_unsigned(json, "model", machine->model);
	json_unsigned(json, "stepping", machine->stepping);
	put_amount(json, "mhz", machine->mhz);
	put_amount(json, "cpus", machine->cpus);
	put_amount(json, "cores", machine->cores);
	put_amount(json, "sockets", machine->sockets);
	json_bool(json, "virtual", machine->is_virtual);
	put_text(json, "native_events", survey->native_model);
	const struct core_kinds *kinds = core_kinds_get();
	json_begin_object(json, "core_kinds");
	for (uint32_t i = 0; kinds->is_hybrid && i < kinds->count; i++)
		json_string(json, kinds->of[i].pmu, kinds->of[i].cpus);
	json_end_object(json);
	json_end_object(json);
}

static void write_caches(struct json *json, const struct machine *machine)
{
	json_begin_array(json, "caches");
	vec_each(cache, &machine->caches) {
		records_begin_line(json);
		json_unsigned(json, "level", cache->level);
		json_string(json, "kind", cache_kind_names[cache->kind]);
		put_amount(json, "bytes", (double)cache->bytes);
		put_amount(json, "line_bytes", cache->line_bytes);
		put_ways(json, cache->ways);
		put_text(json, "cpus", cache->cpus);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "tlbs");
	vec_each(tlb, &machine->tlbs) {
		records_begin_line(json);
		json_unsigned(json, "level", tlb->level);
		json_string(json, "kind", cache_kind_names[tlb->kind]);
		json_unsigned(json, "entries", tlb->entries);
		put_ways(json, tlb->ways);
		put_text(json, "pages", tlb->pages);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_memory(struct json *json, const struct machine *machine)
{
	json_begin_array(json, "numa_nodes");
	vec_each(node, &machine->nodes) {
		records_begin_line(json);
		json_unsigned(json, "node", node->number);
		json_unsigned(json, "bytes", node->memory_bytes);
		json_string(json, "cpus", node->cpus);
		put_text(json, "distances", node->distances);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_object(json, "memory");
	put_amount(json, "bytes", (double)machine->memory_bytes);
	put_amount(json, "available_bytes", (double)machine->available_bytes);
	put_amount(json, "page_bytes", (double)machine->page_bytes);
	put_text(json, "huge_pages", machine->huge_pages);
	json_end_object(json);
}

static void write_abilities(struct json *json, const char *key, const ability_list *list,
			    const char *detail_key)
{
	json_begin_array(json, key);
	vec_each(ability, list) {
		records_begin_line(json);
		json_string(json, "name", ability->name);
		json_bool(json, "available", !ability->unavailable);
		json_string(json, "unavailable", ability->unavailable);
		put_text(json, "description", ability->description);
		if (detail_key)
			json_string(json, detail_key, ability->detail);
		json_end_object(json);
	}
	json_end_array(json);
}

void machine_survey_write_json(const struct machine_survey *survey, FILE *stream)
{
	SCOPED(records_fini) struct records records = {0};
	records_init(&records, REPORT_JSON, stream);
	struct json *json = &records.json;
	json_string(json, "version", SONDE_VERSION);
	put_text(json, "host", survey->machine.host);
	put_text(json, "arch", survey->machine.arch);
	put_text(json, "kernel", survey->machine.kernel);
	json_number(json, "perf_event_paranoid", (double)survey->paranoid);
	write_cpu(json, survey);
	write_caches(json, &survey->machine);
	write_memory(json, &survey->machine);
	write_abilities(json, "parts", &survey->parts, NULL);
	write_abilities(json, "samplers", &survey->samplers, NULL);
	write_abilities(json, "events", &survey->events, "domain");
	write_abilities(json, "metrics", &survey->metrics, "formula");
	json_end_object(json);
	json_finish(json);
}
