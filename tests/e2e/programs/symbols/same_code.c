/* One function with aliases, and two functions that a linker can fold into one. */
#include "spin.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): as a C library would name it
void __compute_impl(void);
void twin_a(void);
void twin_b(void);

NOINLINE void __compute_impl(void)
{
	SPIN(0.1);
}
void compute(void) __attribute__((alias("__compute_impl")));
void reckon(void) __attribute__((weak, alias("__compute_impl")));

static volatile int sink;

NOINLINE void twin_b(void)
{
	for (int i = 0; i < 1000000; i++)
		sink += i;
}

NOINLINE void twin_a(void)
{
	for (int i = 0; i < 1000000; i++)
		sink += i;
}

int main(void)
{
	compute();
	for (double until = thread_seconds() + 0.1; thread_seconds() < until;) {
		twin_a();
		twin_b();
	}
	return 0;
}
