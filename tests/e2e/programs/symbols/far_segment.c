/* A library with code in two segments, once the linker has put .far a long way off. */
#include "spin.h"

void work(void);

static NOINLINE void near_spin(void)
{
	SPIN(0.1); // NEAR
}

__attribute__((section(".far"))) static NOINLINE void far_spin(void)
{
	SPIN(0.1); // FAR
}

void work(void)
{
	near_spin();
	far_spin();
	KEEP_FRAME();
}
