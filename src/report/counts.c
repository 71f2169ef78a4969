#include "report/counts.h"

#include "report/counts_text.h"

static double known(uint32_t number)
{
	return number == NO_INDEX ? NAN : number;
}

static void write_record(struct records *records, const struct counted_scope *scope,
			 const struct counter_figure *figure)
{
	static const char *const kinds[] = {"usage", "event", "metric"};
	records_begin_row(records);
	records_text(records, "name", figure->name);
	records_number(records, "value", figure->value);
	records_text(records, "unit", figure->unit);
	records_text(records, "kind", kinds[figure->kind]);
	records_text(records, "domain", figure->domain);
	records_number(records, "stddev", figure->deviation);
	records_number(records, "raw", figure->raw);
	records_number(records, "counted_share", figure->counted_share);
	records_text(records, "unavailable", figure->unavailable);
	records_text(records, "scope", counts_by_names[scope->level]);
	records_text(records, "scope_name", scope->name);
	records_number(records, "pid", known(scope->pid));
	records_number(records, "tid", known(scope->tid));
	records_number(records, "rank", known(scope->rank));
	records_text(records, "region", scope->region);
	records_number(records, "entries", scope->region ? (double)scope->entries : NAN);
	records_end_row(records);
}

static void write_json_head(struct json *json, const struct profile *profile,
			    const struct counter_totals *totals)
{
	const struct profile_run *run = counts_telling_run(profile);
	json_string(json, "command", profile_text(profile, run->command));
	json_unsigned(json, "repeats", totals->repeats);
	json_number(json, "exit_status", run->flags & PROFILE_RUN_EXITED ? run->exit_status : NAN);
	json_begin_array(json, "notes");
	vec_each(note, &profile->notes) {
		json_begin_object(json, NULL);
		json_string(json, "reason", profile_text(profile, note->reason));
		json_string(json, "text", profile_text(profile, note->text));
		json_end_object(json);
	}
	json_end_array(json);
}

struct error *counts_write(const struct profile *profile, const struct counts_options *options,
			   FILE *stream, FILE *aside)
{
	SCOPED(counter_totals_fini) struct counter_totals totals = {0};
	TRY(counter_totals_init(&totals, profile, options->metrics, options->filter, options->by));
	if (options->needs_parts && vec_last(&totals.scopes)->level != options->by)
		return error_new(ERROR_NOT_FOUND,
				 "nothing was counted by %s; 'sonde stat --by %s' does that",
				 counts_by_names[options->by], counts_by_names[options->by]);
	if (options->format == REPORT_TEXT)
		return counts_write_text(profile, &totals, stream, options->style);

	SCOPED(records_fini) struct records records = {0};
	records_init(&records, options->format, stream);
	if (options->format == REPORT_JSON)
		write_json_head(&records.json, profile, &totals);
	else
		counts_write_notes(profile, aside, (struct text_style){0});
	if (records_begin_rows(&records))
		write_record(&records, &(struct counted_scope){0}, &(struct counter_figure){0});
	vec_each(scope, &totals.scopes)
		for (uint32_t i = 0; i < scope->figure_count; i++)
			write_record(&records, scope,
				     &totals.figures.items[scope->first_figure + i]);
	return records_end(&records);
}
