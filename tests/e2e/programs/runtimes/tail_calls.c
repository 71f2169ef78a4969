/* Functions that leave by a jump. With -DLIBRARY, the one that is in another file. */
#include "modes.h"

void in_library(void);
void library_leaf(void);

#ifdef LIBRARY
NOINLINE void library_leaf(void)
{
	SPIN(0.05);
}

void in_library(void)
{
	library_leaf();
}
#else
static volatile int choice;

static NOINLINE void leaf(void)
{
	SPIN(0.05);
}

#define JUMPS_TO(name, call)            \
	static NOINLINE void name(void) \
	{                               \
		choice++;               \
		call;                   \
	}

static void (*volatile pointer)(void) = leaf;

JUMPS_TO(second, leaf())
JUMPS_TO(first, second())
JUMPS_TO(joined, leaf())
JUMPS_TO(one_way, joined())
JUMPS_TO(other_way, choice++; joined())
JUMPS_TO(either, choice & 64 ? one_way() : other_way())
JUMPS_TO(by_pointer, pointer())
JUMPS_TO(to_library, in_library())

static __attribute__((cold)) NOINLINE void rarely(void)
{
	SPIN(0.05);
}

/* GCC moves its loop into a piece of its own. */
static NOINLINE void with_cold_part(void)
{
	if (choice) {
		rarely();
		SPIN(0.05);
	}
	KEEP_FRAME();
}

int main(void)
{
	first();
	either();
	by_pointer();
	to_library();
	with_cold_part();
	return 0;
}
#endif
