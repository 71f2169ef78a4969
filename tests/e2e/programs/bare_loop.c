/* Two calls and a loop, without the C library: a binary that takes no time to read. */
static __attribute__((noinline)) void spin(void)
{
	for (volatile int turn = 0; turn < 20000000; turn++)
		continue;
}

__attribute__((force_align_arg_pointer)) void begin(void);

void begin(void)
{
	spin();
	__asm__ volatile("syscall" : : "a"(60), "D"(0)); // exit(0)
}
