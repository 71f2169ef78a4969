#include "report/summary/json.h"

#include "report/records.h"
#include "report/summary/words.h"

static void write_seconds(struct json *json, const char *key, uint64_t ns)
{
	json_number(json, key, (double)ns / NS_PER_SECOND);
}

static void write_text(struct json *json, const char *key, const char *text)
{
	json_string(json, key, *text ? text : NULL);
}

static void write_place(struct json *json, struct source_place place)
{
	write_text(json, "name", place.name);
	write_text(json, "file", place.file);
	if (place.line)
		json_unsigned(json, "line", place.line);
	else
		json_null(json, "line");
}

static struct error *write_findings(const struct summary *summary, const char *operand,
				    struct json *json)
{
	SCOPED(buffer_fini) struct buffer text = {0};
	json_begin_array(json, "findings");
	vec_each(finding, &summary->findings.list) {
		records_begin_line(json);
		json_string(json, "kind", finding_words[finding->kind].key);
		write_place(json, summary_place(summary, finding->location));
		write_text(json, "caller", summary_place(summary, finding->caller).name);
		write_seconds(json, "seconds", finding->stake);
		json_string(json, "title", summary_finding_title(summary, finding, &text));
		json_string(json, "text", finding->text);
		json_string(json, "advice", finding->advice);
		json_string(json, "command",
			    summary_finding_command(summary, finding, operand, &text));
		json_end_object(json);
	}
	json_end_array(json);
	json_string(json, "verdict", summary_verdict(summary, &text));
	return text.failed ? error_no_memory() : NULL;
}

static void write_regions(const struct summary *summary, struct json *json)
{
	json_begin_array(json, "regions");
	vec_each(region, &summary->regions.list) {
		records_begin_line(json);
		write_place(json, summary_place(summary, region->place.location));
		write_text(json, "caller", summary_place(summary, region->place.caller).name);
		write_seconds(json, "seconds", region->elapsed);
		write_seconds(json, "imbalance_seconds", region->imbalance);
		write_seconds(json, "lock_seconds", region->locks);
		write_seconds(json, "overhead_seconds", region->overhead);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_mpi_sites(const struct summary *summary, struct json *json)
{
	json_begin_array(json, "mpi_sites");
	vec_each(site, &summary->mpi.list) {
		bool is_late = site->late_rank != NO_INDEX;
		records_begin_line(json);
		json_string(json, "call", summary_place(summary, site->call).name);
		write_place(json, summary_place(summary, site->location));
		write_seconds(json, "seconds", site->mean);
		write_seconds(json, "min_seconds", site->least);
		write_seconds(json, "max_seconds", site->most);
		if (is_late)
			json_unsigned(json, "late_rank", site->late_rank);
		else
			json_null(json, "late_rank");
		json_string(json, "late_in",
			    is_late ? summary_place(summary, site->late_in).name : NULL);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_peak(struct json *json, uint64_t bytes)
{
	if (bytes)
		json_unsigned(json, "peak_rss_bytes", bytes);
	else
		json_null(json, "peak_rss_bytes");
}

static void write_memory(const struct summary *summary, struct json *json)
{
	const struct profile *profile = summary->time.view->profile;
	const struct resident *memory = &summary->memory;
	write_peak(json, memory->peak);
	json_begin_array(json, "ranks");
	vec_each(rank, &memory->rank_peaks) {
		records_begin_line(json);
		json_unsigned(json, "rank", rank->rank);
		write_peak(json, rank->bytes);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "processes");
	for (uint32_t i = 0; i < memory->process_peaks.count; i++) {
		if (!memory->process_peaks.items[i])
			continue;
		records_begin_line(json);
		json_unsigned(json, "pid", profile->processes.items[i].pid);
		json_string(json, "name", profile_text(profile, profile->processes.items[i].name));
		write_peak(json, memory->process_peaks.items[i]);
		json_end_object(json);
	}
	json_end_array(json);
}

struct error *summary_write_json(const struct summary *summary, const char *operand,
				 struct json *json)
{
	const struct run_time *time = &summary->time;
	write_seconds(json, "elapsed_seconds", time->elapsed);
	json_unsigned(json, "working_threads", time->working_threads);
	write_memory(summary, json);
	json_break_line(json);
	json_begin_object(json, "parts");
	for (enum time_part part = 0; part < PART_COUNT; part++)
		write_seconds(json, part_words[part].key, time->parts[part]);
	json_end_object(json);
	TRY(write_findings(summary, operand, json));
	write_regions(summary, json);
	write_mpi_sites(summary, json);
	json_begin_array(json, "notes");
	vec_each(hint, &summary->findings.hints)
		json_string(json, NULL, *hint);
	json_end_array(json);
	return NULL;
}
