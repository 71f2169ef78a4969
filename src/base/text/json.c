#include "base/text/json.h"

#include <math.h>

#include "base/text/decimal.h"
#include "base/text/json_quote.h"

static void write_string(FILE *stream, const char *text)
{
	putc_unlocked('"', stream);
	// Most are short and plain, and a call for each would take longer than the rest.
	for (; json_is_plain_character(*text); text++)
		putc_unlocked(*text, stream);
	for (struct json_quoting quoting = {.rest = text}; *text && json_quote_next(&quoting);)
		fwrite_unlocked(quoting.piece.data, 1, quoting.piece.size, stream);
	putc_unlocked('"', stream);
}

static void begin_value(struct json *json, const char *key)
{
	if (json->after_value)
		putc_unlocked(',', json->stream);
	if (json->wants_line)
		putc_unlocked('\n', json->stream);
	if (key) {
		write_string(json->stream, key);
		putc_unlocked(':', json->stream);
	}
	json->after_value = true;
	json->wants_line = false;
}

static void put_bracket(struct json *json, char bracket)
{
	putc_unlocked(bracket, json->stream);
	json->after_value = bracket == '}' || bracket == ']';
}

void json_begin_object(struct json *json, const char *key)
{
	begin_value(json, key);
	put_bracket(json, '{');
}

void json_end_object(struct json *json)
{
	put_bracket(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
	begin_value(json, key);
	put_bracket(json, '[');
}

void json_end_array(struct json *json)
{
	put_bracket(json, ']');
}

void json_null(struct json *json, const char *key)
{
	begin_value(json, key);
	fputs_unlocked("null", json->stream);
}

void json_string(struct json *json, const char *key, const char *text)
{
	if (!text)
		return json_null(json, key);
	begin_value(json, key);
	write_string(json->stream, text);
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	decimal_write_unsigned(json->stream, value);
}

void json_number(struct json *json, const char *key, double value)
{
	if (!isfinite(value))
		return json_null(json, key);
	begin_value(json, key);
	decimal_write(json->stream, value);
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs_unlocked(value ? "true" : "false", json->stream);
}

void json_break_line(struct json *json)
{
	json->wants_line = true;
}

void json_finish(struct json *json)
{
	putc_unlocked('\n', json->stream);
	*json = (struct json){.stream = json->stream};
}
