/* Needs no headers and no library, so that it builds for any machine. */
#define INLINE static inline __attribute__((always_inline))

volatile int sink;

INLINE void inner(int value)
{
	sink = value * 7; // in inner
}

INLINE void middle(int value)
{
	inner(value + 1); // calls inner
	sink += 2;
}

__attribute__((noinline)) void outer(int count)
{
	for (int i = 0; i < count; i++)
		middle(i); // calls middle
}

__attribute__((noinline, section(".text.apart"))) static void apart(int value)
{
	middle(value);
}

int main(int argc, char **argv)
{
	(void)argv;
	outer(argc);
	apart(argc);
	return 0;
}
