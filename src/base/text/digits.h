/* Decimal digits, straight into memory: for output that is little else than numbers. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum { DIGITS_MAX = 20 };

static inline unsigned digits_count(uint64_t value)
{
	static const uint64_t powers[DIGITS_MAX] = {0,	  1e1,	1e2,  1e3,  1e4,  1e5,	1e6,
						    1e7,  1e8,	1e9,  1e10, 1e11, 1e12, 1e13,
						    1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
	// 1233 / 4096 is the logarithm of 2, so the guess is right or one short.
	unsigned guess = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;
	return guess + (value >= powers[guess]);
}

/* The same as digits_put for eight digits at most. It splits the value into halves, those into
 * pairs and those into digits, each step on all lanes at once, and so has no branch to mispredict.
 */
static inline uint8_t *digits_put_short(uint8_t *at, uint64_t value, unsigned least)
{
	uint64_t halves = value / 10000 | value % 10000 << 32;
	uint64_t hundreds = (halves * 10486 >> 20) & 0x0000007f0000007f;
	uint64_t pairs = hundreds | (halves - 100 * hundreds) << 16;
	uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
	uint64_t digits = tens | (pairs - 10 * tens) << 8;
	unsigned zeros = __builtin_ctzll(digits | 1ULL << 8 * (8 - least)) / 8;
	uint64_t text = htole64((digits | 0x3030303030303030) >> 8 * zeros);
	memcpy(at, &text, sizeof(text));
	return at + 8 - zeros;
}

/* Stores a number, with zeros before it up to `least` digits (1 to DIGITS_MAX), and returns its
 * end. It needs room for DIGITS_MAX bytes, however short the number is. */
static inline uint8_t *digits_put(uint8_t *at, uint64_t value, unsigned least)
{
	const uint64_t eight = 100000000;
	if (value < eight && least <= 8)
		return digits_put_short(at, value, least);
	uint64_t upper = value / eight;
	least = least > 8 ? least - 8 : 1;
	if (upper >= eight || least > 8) {
		at = digits_put_short(at, upper / eight, least > 8 ? least - 8 : 1);
		least = 8;
	}
	at = digits_put_short(at, upper % eight, least);
	return digits_put_short(at, value % eight, 8);
}
