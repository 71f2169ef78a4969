/* Burns a known amount of CPU time, so that true shares hold on a busy machine. */
#pragma once

#include <time.h>

#ifdef __clang__
#define NOINLINE __attribute__((noinline))
#else
#define NOINLINE __attribute__((noipa))
#endif

/* After a call, keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

static inline __attribute__((always_inline)) double thread_seconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* A macro, so that the time is the enclosing function's own, on the line that says SPIN. */
#define SPIN(seconds)                                                                  \
	for (double until_ = thread_seconds() + (seconds); thread_seconds() < until_;) \
		for (int round_ = 0; round_ < 500000; round_++)                        \
	__asm__ volatile("")
