#include "base/text/decimal.h"

#include <math.h>

#include "base/text/digits.h"

enum { DECIMALS = 9, SCALE = 1000000000 };

static void write_digits(FILE *stream, uint64_t value, unsigned count)
{
	uint8_t digits[DIGITS_MAX];
	digits_put(digits, value, count);
	for (unsigned i = 0; i < count; i++)
		putc_unlocked(digits[i], stream);
}

void decimal_write_unsigned(FILE *stream, uint64_t value)
{
	write_digits(stream, value, digits_count(value));
}

void decimal_write(FILE *stream, double value)
{
	double size = fabs(value);
	if (size >= 0x1p63) {
		fprintf(stream, "%.0f", value);
		return;
	}
	uint64_t whole = (uint64_t)size,
		 fraction = (uint64_t)((size - (double)whole) * SCALE + 0.5);
	whole += fraction / SCALE;
	fraction %= SCALE;
	if (value < 0 && (whole || fraction))
		putc_unlocked('-', stream);
	decimal_write_unsigned(stream, whole);
	if (!fraction)
		return;
	unsigned decimals = DECIMALS;
	for (; fraction % 10 == 0; fraction /= 10)
		decimals--;
	putc_unlocked('.', stream);
	write_digits(stream, fraction, decimals);
}
