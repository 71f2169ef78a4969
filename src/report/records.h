/* Rows for programs, as CSV or as the "rows" of a JSON object, from one description of the fields.
 *
 * CSV follows RFC 4180 but for its line ends. Its text is printable, and never a formula. */
#pragma once

#include "base/error.h"
#include "base/io/buffer.h"
#include "base/text/json.h"

enum report_format { REPORT_TEXT, REPORT_CSV, REPORT_JSON };

/* The words for those, ending with NULL. */
extern const char *const report_format_names[];

struct records {
	enum report_format format; // not REPORT_TEXT
	struct json json;	   // its stream is CSV's too
	bool wants_keys, in_row;
	struct buffer scratch;
};

/* In JSON this opens the outer object, and writes the number of the schema. */
void records_init(struct records *records, enum report_format format, FILE *stream);
void records_fini(struct records *records);

/* Begins an object of a JSON array, on a line of its own. */
static inline void records_begin_line(struct json *json)
{
	json_break_line(json);
	json_begin_object(json, NULL);
}

/* Starts the rows. If it returns true, the first must be a dummy, of which CSV writes the keys. */
MUST_USE bool records_begin_rows(struct records *records);

void records_begin_row(struct records *records);
void records_text(struct records *records, const char *key, const char *text); // NULL: unknown
void records_number(struct records *records, const char *key, double value);   // NaN: unknown
void records_bool(struct records *records, const char *key, bool value);
void records_end_row(struct records *records);

/* Ends the rows and the outer object, and fails if memory lacked for any cell. */
MUST_USE struct error *records_end(struct records *records);
