/* A streaming JSON writer, which puts in the commas.
 *
 * Every value takes a key, which is NULL inside an array and at the top. The output is valid UTF-8
 * and safe inside a <script> element, whatever the strings hold. Errors are the stream's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
	FILE *stream;
	bool after_value, wants_line;
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* NULL gives null. A byte that is not UTF-8 becomes the four characters \xNN. */
void json_string(struct json *json, const char *key, const char *text);

void json_unsigned(struct json *json, const char *key, uint64_t value);

/* NaN and the infinities give null. */
void json_number(struct json *json, const char *key, double value);

void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);

/* Puts the next value on a new line. */
void json_break_line(struct json *json);

/* Ends a top-level value with a newline. Another may follow. */
void json_finish(struct json *json);
