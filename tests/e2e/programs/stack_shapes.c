/* Spins under the kind of stack that the argument names. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

#define SECONDS 0.15
#define FOR_A_WHILE(statement)                                                     \
	for (double until = thread_seconds() + SECONDS; thread_seconds() < until;) \
		for (int i = 0; i < 1000; i++)                                     \
	statement

static volatile long sink;

NOINLINE static void spin(void)
{
	SPIN(SECONDS);
}

NOINLINE static void middle(void)
{
	spin();
	KEEP_FRAME();
}

NOINLINE static void on_signal(int number)
{
	(void)number;
	spin();
	KEEP_FRAME();
}

NOINLINE static void take_signal(void)
{
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	KEEP_FRAME();
}

NOINLINE static void read_clock(void)
{
	struct timespec now;
	FOR_A_WHILE(clock_gettime(CLOCK_MONOTONIC, &now));
}

#ifdef __x86_64__
/* Alone on its page, it drops the page of the PLT, so that the next fault comes from there. */
NOINLINE __attribute__((aligned(4096))) static void call_library(void)
{
	for (int i = 0; i < 10; i++) {
		long result = 28; // madvise
		__asm__ volatile("lea labs@PLT(%%rip), %%rdi; and $-4096, %%rdi; syscall"
				 : "+a"(result)
				 : "S"(4096L), "d"((long)MADV_DONTNEED)
				 : "rdi", "rcx", "r11", "memory");
		sink = labs(i);
	}
	__asm__ volatile(".balign 4096");
}
#else
static void call_library(void)
{
	abort();
}
#endif

NOINLINE __attribute__((unused)) static void coroutine(void)
{
	middle();
	KEEP_FRAME();
}

NOINLINE static void switch_context(void)
{
#ifdef __GLIBC__
	static char stack[65536];
	ucontext_t outer, inner;

	getcontext(&inner);
	inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
	inner.uc_link = &outer;
	makecontext(&inner, coroutine, 0);
	swapcontext(&outer, &inner);
#endif
}

NOINLINE static void fork_often(void)
{
	for (int i = 0; i < 1500; i++) {
		if (vfork() == 0) // NOLINT(clang-analyzer-security.insecureAPI.vfork)
			_exit(0);
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
		{"chain", middle},	   {"signal", take_signal},	{"clock", read_clock},
		{"library", call_library}, {"context", switch_context}, {"vfork", fork_often},
	};

	for (size_t i = 0; i < sizeof(shapes) / sizeof(shapes[0]); i++)
		if (argc > 1 && strcmp(argv[1], shapes[i].name) == 0)
			shapes[i].run();
	return 0;
}
