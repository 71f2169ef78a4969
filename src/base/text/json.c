#include "base/text/json.h"

#include <math.h>

#include "base/text/decimal.h"
#include "base/text/text.h"

static bool is_plain(unsigned char c)
{
	return c >= ' ' && c < 0x7f && c != '"' && c != '\\' && c != '<';
}

/* Writes the character that begins `text`, and returns its length. */
static size_t write_special(FILE *stream, const char *text)
{
	uint32_t code_point;
	size_t length = text_decode_utf8(text, &code_point);
	if (!length)
		fprintf(stream, "\\\\x%02x", (unsigned char)*text);
	else if (code_point == '"' || code_point == '\\')
		fprintf(stream, "\\%c", *text);
	else if (code_point == '<' && text[1] != '/' && text[1] != '!')
		putc_unlocked('<', stream);
	else if (code_point == '<' || (text_is_control(code_point) && code_point <= 0xffff))
		fprintf(stream, "\\u%04x", code_point);
	else
		fwrite_unlocked(text, 1, length, stream);
	return length ?: 1;
}

static void write_string(FILE *stream, const char *text)
{
	putc_unlocked('"', stream);
	while (*text) {
		size_t plain = 0;
		while (is_plain(text[plain]))
			plain++;
		fwrite_unlocked(text, 1, plain, stream);
		text += plain;
		if (*text)
			text += write_special(stream, text);
	}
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
