/* Decimal digits, straight into memory. Per-sample exports are little else than numbers, and take
 * up to 1.8 times as long with printf. */
#pragma once

#include <stdint.h>

#include "base/macros.h"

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

/* Stores a number, with zeros before it up to `least` digits (1 to DIGITS_MAX), and returns its
 * end. */
static inline uint8_t *digits_put(uint8_t *at, uint64_t value, unsigned least)
{
	uint8_t *end = at + MAX(digits_count(value), least);
	for (uint8_t *digit = end; digit > at; value /= 10)
		*--digit = '0' + value % 10;
	return end;
}
