/* OpenMP programs whose callers have known shares of the work. */
#include <omp.h>

#include "modes.h"

static NOINLINE void work(long rounds)
{
	while (rounds--)
		__asm__ volatile("");
}

static NOINLINE void burn(double seconds)
{
	SPIN(seconds);
}

static NOINLINE void sweep(double of_leader, double of_worker)
{
#pragma omp parallel num_threads(2)
	{
		burn(omp_get_thread_num() ? of_worker : of_leader); // in the body
		KEEP_FRAME();
	}
	KEEP_FRAME();
}

static NOINLINE void even(void)
{
	sweep(0.05, 0.05);
	KEEP_FRAME();
}

static NOINLINE void uneven(void)
{
	sweep(0, 0.15);
	KEEP_FRAME();
}

/* The worker does a quarter of its work for `even`. In `uneven` its leader only waits. */
static void long_regions(char **unused)
{
	(void)unused;
	for (int round = 0; round < 4; round++) {
		burn(0.03);
		even();
		uneven();
		KEEP_FRAME();
	}
}

static NOINLINE void brief(long rounds)
{
#pragma omp parallel num_threads(2)
	{
		work(rounds);
		KEEP_FRAME();
	}
	KEEP_FRAME();
}

static NOINLINE void often(long rounds)
{
	for (int i = 0; i < 3; i++)
		brief(rounds);
	KEEP_FRAME();
}

static NOINLINE void seldom(long rounds)
{
	brief(rounds);
	KEEP_FRAME();
}

/* two_callers MICROSECONDS SECONDS */
static void two_callers(char **arguments)
{
	double began = thread_seconds();
	work(10000000);
	long rounds = (long)(strtod(arguments[0], NULL) * 10 / (thread_seconds() - began));
	while (thread_seconds() < began + strtod(arguments[1], NULL)) {
		often(rounds);
		seldom(rounds);
	}
}

static void nested(char **unused)
{
	(void)unused;
	omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
	{
		sweep(0.2, 0.2);
		KEEP_FRAME();
	}
	KEEP_FRAME();
}

static void tasks(char **unused)
{
	(void)unused;
#pragma omp parallel num_threads(2)
#pragma omp master
	for (int i = 0; i < 40; i++) {
#pragma omp task
		{
			burn(0.015);
			KEEP_FRAME();
		}
	}
	KEEP_FRAME();
}

static void critical(char **unused)
{
	(void)unused;
#pragma omp parallel num_threads(2)
	for (int i = 0; i < 2; i++) {
#pragma omp critical
		burn(0.1);
	}
	KEEP_FRAME();
}

MAIN(MODE(long_regions), MODE(two_callers), MODE(nested), MODE(tasks), MODE(critical))
