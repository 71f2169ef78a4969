/* Names and numbers as the fields of a line of text. */
#pragma once

#include "base/io/buffer.h"
#include "base/text/digits.h"

/* Untrusted text. It writes \xNN for each byte of a control character or of bad UTF-8, for the
 * characters in `reserved`, and for a space at either end. Returns the number of characters. */
size_t field_put_text(struct buffer *out, const char *text, const char *reserved);

/* For what is written too seldom for its speed to matter. */
PRINTF_LIKE(2, 3) void field_put_format(struct buffer *out, const char *format, ...);

static inline void field_put_spaces(struct buffer *out, int count)
{
	uint8_t *room = count > 0 ? buffer_room(out, count) : NULL;
	if (room) {
		memset(room, ' ', count);
		out->size += count;
	}
}

/* With zeros before it up to that many digits. */
static inline void field_put_digits(struct buffer *out, uint64_t value, unsigned least)
{
	uint8_t *room = buffer_room(out, DIGITS_MAX);
	if (room)
		out->size = digits_put(room, value, least) - out->data;
}

/* `width` is as in printf: the spaces go before the number, or if it is negative, after. */
static inline void field_put_number(struct buffer *out, uint64_t value, int width)
{
	if (width > 0)
		field_put_spaces(out, width - (int)digits_count(value));
	field_put_digits(out, value, 1);
	if (width < 0)
		field_put_spaces(out, -width - (int)digits_count(value));
}

/* The last `decimals` digits of `value` come after a point. */
static inline void field_put_fixed(struct buffer *out, uint64_t value, int decimals, int width)
{
	uint64_t one = 1;
	for (int i = 0; i < decimals; i++)
		one *= 10;
	field_put_number(out, value / one, MAX(width - decimals - 1, 0));
	buffer_put_u8(out, '.');
	field_put_digits(out, value % one, decimals);
}
