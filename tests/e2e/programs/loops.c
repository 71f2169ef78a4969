// Loops of known shapes. A comment of one word names the line that it is on.
#include <stdlib.h>

#define KEEP __attribute__((noinline))
enum { N = 1003 };

double a[N], b[N], c[N];
unsigned char program[N];

KEEP void scale(double *to, const double *from, int count, int rounds)
{
	for (int round = 0; round < rounds; round++) { // rounds
		for (int i = 0; i < count; i++) {      // vector
			to[i] = 0.5 * to[i] + 0.25 * from[i];
		}
		__asm__ volatile("" ::: "memory");
	}
}

KEEP void recur(double *to, int count)
{
	for (int i = 1; i < count; i++) { // scalar
		to[i] = 0.5 * to[i - 1] + 1;
	}
}

static inline __attribute__((always_inline)) unsigned mix(unsigned sum, int count)
{
	for (int i = 0; i < count; i++) // inlined
		sum = sum * 31 + (sum >> 7) + program[i];
	return sum;
}

KEEP unsigned mix_twice(unsigned sum, int count)
{
	sum = mix(sum, count);
	return mix(sum ^ 5, count - 1);
}

KEEP unsigned interpret(unsigned value, int count)
{
	for (int i = 0; i < count; i++) { // dispatch
		// clang-format off
		switch (program[i]) {
		case 0: value = value * 3 + 1; break;
		case 1: value ^= value >> 3; break;
		case 2: value += value << 5; break;
		case 3: value = value / 7 + 9; break;
		case 4: value -= i * value; break;
		case 5: value = ~value * 11; break;
		case 6: abort();
		}
		// clang-format on
	}
	return value;
}

__attribute__((cold)) KEEP unsigned seldom(unsigned value)
{
	for (int i = 0; i < 4; i++)
		value = value % (program[i] + 1000003) * 77;
	return value;
}

KEEP unsigned detour(unsigned value, int count)
{
	for (int i = 0; i < count; i++) { // detour
		if (program[i] == 2)
			value = seldom(value) + 3;
		value += i;
	}
	return value;
}

int main(int argc, char **argv)
{
	unsigned sum = argc;
	int count = N - argc, turns = atoi(argv[1]);
	for (int i = 0; i < N; i++) {
		program[i] = i % 6;
		b[i] = i;
	}
	for (int turn = 0; turn < turns; turn++) { // main
		scale(a, b, count, 4 + argc);
		recur(c, count);
		sum = detour(interpret(mix_twice(sum, count), count), count);
	}
	return sum == 12345;
}
