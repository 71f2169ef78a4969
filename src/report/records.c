#include "report/records.h"

#include <math.h>

#include "base/text/decimal.h"
#include "base/text/escape.h"

enum { JSON_SCHEMA = 1 };

const char *const report_format_names[] = {"text", "csv", "json", NULL};

void records_init(struct records *records, enum report_format format, FILE *stream)
{
	*records = (struct records){.format = format, .json = {.stream = stream}};
	if (format == REPORT_JSON) {
		json_begin_object(&records->json, NULL);
		json_unsigned(&records->json, "schema", JSON_SCHEMA);
	}
}

void records_fini(struct records *records)
{
	buffer_fini(&records->scratch);
}

bool records_begin_rows(struct records *records)
{
	if (records->format == REPORT_JSON) {
		json_break_line(&records->json);
		json_begin_array(&records->json, "rows");
	}
	return records->wants_keys = records->format == REPORT_CSV;
}

void records_begin_row(struct records *records)
{
	if (records->format == REPORT_JSON)
		records_begin_line(&records->json);
}

/* Returns whether the value is still to be written. */
static bool begin_cell(struct records *records, const char *key)
{
	if (records->in_row)
		putc_unlocked(',', records->json.stream);
	records->in_row = true;
	if (records->wants_keys)
		fputs_unlocked(key, records->json.stream);
	return !records->wants_keys;
}

static void write_csv_text(FILE *stream, const char *text)
{
	char first = text[strspn(text, " ")];
	bool is_formula = first && strchr("=+-@", first);
	// Where the list separator is a semicolon, a spreadsheet would split there.
	if (!is_formula && !strpbrk(text, ",;\"")) {
		fputs_unlocked(text, stream);
		return;
	}
	fputs_unlocked(is_formula ? "\"'" : "\"", stream);
	for (; *text; text++) {
		if (*text == '"')
			putc_unlocked('"', stream);
		putc_unlocked(*text, stream);
	}
	putc_unlocked('"', stream);
}

void records_text(struct records *records, const char *key, const char *text)
{
	if (records->format == REPORT_JSON) {
		json_string(&records->json, key, text);
	} else if (begin_cell(records, key) && text) {
		records->scratch.size = 0;
		escape_printable(&records->scratch, text);
		write_csv_text(records->json.stream, buffer_text(&records->scratch) ?: "");
	}
}

void records_number(struct records *records, const char *key, double value)
{
	if (records->format == REPORT_JSON)
		json_number(&records->json, key, value);
	else if (begin_cell(records, key) && isfinite(value))
		decimal_write(records->json.stream, value);
}

void records_bool(struct records *records, const char *key, bool value)
{
	if (records->format == REPORT_JSON)
		json_bool(&records->json, key, value);
	else if (begin_cell(records, key))
		fputs_unlocked(value ? "true" : "false", records->json.stream);
}

void records_end_row(struct records *records)
{
	if (records->format == REPORT_JSON)
		json_end_object(&records->json);
	else
		putc_unlocked('\n', records->json.stream);
	records->wants_keys = records->in_row = false;
}

struct error *records_end(struct records *records)
{
	if (records->format == REPORT_JSON) {
		json_end_array(&records->json);
		json_end_object(&records->json);
		json_finish(&records->json);
	}
	return records->scratch.failed ? error_no_memory() : NULL;
}
