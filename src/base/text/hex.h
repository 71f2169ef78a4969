/* Hexadecimal numbers in text, for input of millions of them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Reads a number in either letter case, with or without 0x, and steps *pos over it. Returns how
 * many digits it has: 0, with *pos unmoved, if there is none or it does not fit 64 bits. */
static inline size_t hex_parse(const char **pos, const char *end, uint64_t *out)
{
	// One more than the value. A table, since digits and letters alternate unpredictably.
	static const uint8_t digits[256] = {
		['0'] = 1,  2,	3,  4,	5,  6,	7, 8, 9, 10, // digits
		['a'] = 11, 12, 13, 14, 15, 16,		     // lower case
		['A'] = 11, 12, 13, 14, 15, 16,		     // upper case
	};
	const char *first = *pos;
	if (end - first > 2 && first[0] == '0' && (first[1] == 'x' || first[1] == 'X'))
		first += 2;
	const char *next = first;
	uint64_t value = 0, overflow = 0;
	for (; next < end && digits[(uint8_t)*next]; next++) {
		overflow |= value >> 60;
		value = value << 4 | (digits[(uint8_t)*next] - 1);
	}
	if (next == first || overflow)
		return 0;
	*pos = next;
	*out = value;
	return next - first;
}
