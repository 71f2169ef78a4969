/* Decimal digits, straight into memory: for output that is little else than numbers. */
#pragma once

#include <stdint.h>
#include <string.h>

enum { DIGITS_MAX = 20 };

static inline unsigned digits_count(uint64_t value)
{
	static const uint64_t powers[DIGITS_MAX] = {
		0,   1e1,  1e2,	 1e3,  1e4,  1e5,  1e6,	 1e7,  1e8,  1e9,
		1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
	// 1233 / 4096 is the logarithm of 2, so the guess is right or one short.
	unsigned guess = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;
	return guess + (value >= powers[guess]);
}

/* Stores the last `count` digits, with zeros before a shorter number, and returns their end. */
static inline uint8_t *digits_put(uint8_t *at, uint64_t value, unsigned count)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";
	uint8_t *end = at + count;
	for (; count >= 2; count -= 2, value /= 100)
		memcpy(at + count - 2, &pairs[value % 100 * 2], 2);
	if (count)
		*at = '0' + value % 10;
	return end;
}
