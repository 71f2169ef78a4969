#include "base/decimal.h"

#include <math.h>

enum { DECIMALS = 9, SCALE = 1000000000 };

static void write_digits(FILE *stream, uint64_t value, int least)
{
	char digits[20], *end = digits + sizeof(digits), *first = end;
	for (; value || least > 0; value /= 10, least--)
		*--first = (char)('0' + value % 10);
	for (; first < end; first++)
		putc_unlocked(*first, stream);
}

void decimal_write_unsigned(FILE *stream, uint64_t value)
{
	write_digits(stream, value, 1);
}

void decimal_write(FILE *stream, double value)
{
	double size = fabs(value);
	if (size >= 0x1p63) {
		fprintf(stream, "%.0f", value);
		return;
	}
	uint64_t whole = (uint64_t)size, fraction = llround((size - (double)whole) * SCALE);
	whole += fraction / SCALE;
	fraction %= SCALE;
	if (value < 0 && (whole || fraction))
		putc_unlocked('-', stream);
	write_digits(stream, whole, 1);
	if (!fraction)
		return;
	int decimals = DECIMALS;
	for (; fraction % 10 == 0; fraction /= 10)
		decimals--;
	putc_unlocked('.', stream);
	write_digits(stream, fraction, decimals);
}
