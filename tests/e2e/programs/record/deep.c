/* Stacks that no copy can hold. */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "modes.h"

static NOINLINE void bottom(double seconds)
{
	SPIN(seconds);
}

static NOINLINE void descend(int depth, double seconds)
{
	volatile char padding[48];
	padding[0] = 0;
	if (depth > 1)
		descend(depth - 1, seconds);
	else
		bottom(seconds);
	(void)padding[0];
}

static void recursion(char **arguments)
{
	descend((int)strtol(arguments[0], NULL, 10), strtod(arguments[1], NULL));
	say("done");
}

static NOINLINE void often(void)
{
	descend(2000, 0.03);
	KEEP_FRAME();
}

static NOINLINE void seldom(void)
{
	descend(2000, 0.01);
	KEEP_FRAME();
}

static void two_callers(char **unused)
{
	(void)unused;
	for (int round = 0; round < 30; round++) {
		often();
		seldom();
	}
}

static NOINLINE void with_array(void)
{
	volatile char array[1 << 20];
	array[0] = 0;
	bottom(0.8);
	(void)array[0];
}

static void large_array(char **unused)
{
	(void)unused;
	with_array();
	KEEP_FRAME();
}

static NOINLINE void handler(int number)
{
	bottom(number ? 0.8 : 0);
	KEEP_FRAME();
}

static void alternate_stack(char **unused)
{
	(void)unused;
	size_t size = 1 << 16;
	stack_t stack = {
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0,
		size};
	sigaltstack(&stack, NULL);
	sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK},
		  NULL);
	raise(SIGUSR2);
	KEEP_FRAME();
}

static int is_traced(void)
{
	int tracer = 0;
	FILE *status = fopen("/proc/thread-self/status", "r");
	for (char line[256]; fgets(line, sizeof(line), status);)
		if (strncmp(line, "TracerPid:", 10) == 0)
			tracer = strtol(line + 10, NULL, 10) != 0;
	fclose(status);
	return tracer;
}

static NOINLINE int traced_at(int depth, double seconds)
{
	int times = 0;
	for (int round = 0; round < 20; round++) {
		descend(depth, seconds / 20);
		times += is_traced();
	}
	return times;
}

/* Says on how many of 20 looks it was traced: while shallow, deep, and long after. */
static void comes_and_goes(char **unused)
{
	(void)unused;
	int before = traced_at(10, 0.3), during = traced_at(2000, 0.5);
	traced_at(10, 1.5);
	printf("%d %d %d\n", before, during, traced_at(10, 0.2));
}

static void bursts(char **unused)
{
	(void)unused;
	for (int round = 0; round < 20; round++) {
		descend(2000, 0.02);
		usleep(50000);
	}
}

static NOINLINE void descend_to(int depth, void (*leaf)(void))
{
	volatile char padding[240];
	padding[0] = 0;
	if (depth > 1)
		descend_to(depth - 1, leaf);
	else
		leaf();
	(void)padding[0];
}

/* Each leaf is only ever under its own root, and all between the two looks the same. */
#define TWIN(root)                                          \
	static NOINLINE void root##_leaf(void)              \
	{                                                   \
		for (int round = 0; round < 20000; round++) \
			__asm__ volatile("");               \
	}                                                   \
	static NOINLINE void root(void)                     \
	{                                                   \
		descend_to(300, root##_leaf);               \
		KEEP_FRAME();                               \
	}

TWIN(left)
TWIN(right)

static void *alternates(void *unused)
{
	for (int round = 0; round < 30000; round++) {
		left();
		right();
	}
	return unused;
}

/* twins THREADS */
static void twins(char **arguments)
{
	pthread_t threads[16];
	long count = strtol(arguments[0], NULL, 10);
	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, alternates, NULL);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static NOINLINE void touch_pages(void)
{
	static volatile char page[4096] __attribute__((aligned(4096)));
	for (int round = 0; round < 100000; round++) {
		page[0] = 1;
		madvise((void *)page, sizeof(page), MADV_DONTNEED);
		for (int step = 0; step < 10000; step++)
			__asm__ volatile("");
	}
}

static void faults(char **unused)
{
	(void)unused;
	descend_to(300, touch_pages);
	KEEP_FRAME();
}

MAIN(MODE(twins), MODE(faults), MODE(recursion), MODE(two_callers), MODE(large_array),
     MODE(alternate_stack), MODE(comes_and_goes), MODE(bursts))
