/* Large enough that, once discarded and put at address 0, it covers the code that stays. */
extern volatile int sink;

static inline __attribute__((always_inline)) void bump(void)
{
	sink = sink * 3 + 1;
}

#define FOUR(what) what what what what

void unused(void)
{
	FOUR(FOUR(FOUR(FOUR(FOUR(bump();)))))
}

__attribute__((constructor)) void kept(void)
{
	sink = 1;
}
