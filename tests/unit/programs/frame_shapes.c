/* Passes once through each shape of frame that compilers, linkers and libc make. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../../e2e/programs/spin.h"
#include "trap.h"

static volatile long sink = 3;

/* The system call is where a blocked thread would be seen. */
NOINLINE static long leaf(volatile char *bytes)
{
#ifdef __aarch64__
	__asm__ volatile("mov x8, %0; svc #0" : : "i"(SYS_getpid) : "x0", "x8", "memory");
#else
	long result = SYS_getpid;
	__asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
#endif
	return bytes ? bytes[0] = 1 : 2;
}

NOINLINE static long many_saved_registers(void)
{
	long a = sink, b = sink, c = sink, d = sink, e = sink, f = sink;
	return leaf(NULL) * a + leaf(NULL) * b + c * d + e * f + leaf(NULL) * (a ^ c ^ e ^ d ^ f);
}

NOINLINE static long early_exit(long count)
{
	if (count == 0)
		return 1;
	return early_exit(count - 1) * sink + many_saved_registers();
}

NOINLINE static long dynamic_frame(long size)
{
	return leaf(alloca(size)) + many_saved_registers();
}

NOINLINE static long aligned_frame(void)
{
	_Alignas(64) volatile char bytes[100];
	return leaf(bytes) + many_saved_registers();
}

/* GCC reaches these arguments through a register, and describes that by expressions. */
NOINLINE static long aligned_dynamic_frame(long size, long b, long c, long d, long e, long f,
					   long g)
{
	_Alignas(64) volatile char bytes[100];
	return leaf(bytes) + leaf(alloca(size)) + many_saved_registers() + b + c + d + e + f + g;
}

NOINLINE static long large_frame(void)
{
	volatile char bytes[10000];
	return leaf(bytes) + 1;
}

NOINLINE static long tail_call(void)
{
	sink += leaf(NULL);
	return many_saved_registers();
}

NOINLINE static long dense_switch(long choice)
{
	switch (choice) {
	case 0:
		return leaf(NULL) + 3;
	case 1:
		return large_frame() * 5;
	case 2:
		return tail_call() - 7;
	case 3:
		return aligned_frame() ^ 9;
	case 4:
		return dynamic_frame(sink * 50) | 11;
	case 5:
		return aligned_dynamic_frame(sink * 50, sink, sink, sink, sink, sink, sink) + 13;
	default:
		return early_exit(2) / 15;
	}
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void on_signal(int number)
{
	sink += many_saved_registers() + number;
}

/* The first call of each function goes through the PLT and the lazy binder. */
NOINLINE static void use_libc(void)
{
	int numbers[] = {3, 1, 2};
	struct timespec resolution;

	qsort(numbers, 3, sizeof(int), compare);
	// In the vDSO. clock_gettime would retry there for as long as steps are slow.
	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	signal(SIGUSR1, on_signal);
	kill(getpid(), SIGUSR1);
	if (vfork() == 0) // NOLINT(clang-analyzer-security.insecureAPI.vfork)
		_exit(0);
	wait(NULL);
}

/* A frame pointer above all the rest shows whether they hand it back rightly. */
NOINLINE static void run_all(long size)
{
	leaf(alloca(size));
	for (long choice = 0; choice < 7; choice++)
		sink = 3 + (dense_switch(choice) & 1);
	use_libc();
	KEEP_FRAME();
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc > 1)
		TRAP();
	run_all(sink);
	if (argc > 1)
		TRAP();
	return 0;
}
