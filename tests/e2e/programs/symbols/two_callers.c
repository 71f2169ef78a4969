/* Three quarters of the time in heavy, through an inlined call, and the rest in light. */
#include "spin.h"

#ifndef SCALE
#define SCALE 1
#endif

static inline __attribute__((always_inline)) void inlined(void)
{
	SPIN(0.15 * SCALE); // HEAVY
}

static NOINLINE void heavy(void)
{
	inlined(); // CALL
}

static NOINLINE void light(void)
{
	SPIN(0.05);
}

int main(void)
{
	heavy();
	light();
	return 0;
}
