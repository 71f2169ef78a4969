/* Small helpers for C strings. Names and paths are untrusted bytes, which need
 * not be UTF-8. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"

/* A new string for the caller to free, or NULL without memory. */
PRINTF_LIKE(1, 2) char *text_format(const char *format, ...);
PRINTF_LIKE(1, 0) char *text_vformat(const char *format, va_list arguments);

/* The same from the variable arguments of the calling function, which follow `format`. */
#define TEXT_FORMAT_ARGUMENTS(format)                              \
	({                                                         \
		va_list arguments;                                 \
		va_start(arguments, format);                       \
		char *formatted = text_vformat(format, arguments); \
		va_end(arguments);                                 \
		formatted;                                         \
	})

/* As strcmp, with NULL for the empty text. */
static inline int text_compare(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ?: "", b ?: "");
}

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Also a carriage return, which is left of a Windows line end. */
static inline bool is_blank(uint8_t c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

bool text_ends_with(const char *text, const char *suffix);

/* The lists end with NULL, as ANY_OF makes them. */
#define ANY_OF(...) ((const char *const[]){__VA_ARGS__, NULL})
bool text_starts_with_any(const char *text, const char *const *prefixes);
bool text_has_any(const char *text, const char *const *parts);

/* What follows the last slash of path. */
const char *text_base_name(const char *path);

/* Decodes the character at the start of a non-empty C string and returns its
 * length in bytes, or 0 if the first byte begins no valid UTF-8. */
size_t text_decode_utf8(const char *text, uint32_t *code_point);

/* Whether a byte of UTF-8 is not the first of its character. */
static inline bool text_is_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Whether a terminal would act on the character or reorder its line for it, or XML forbids it. */
bool text_is_control(uint32_t code_point);
