/* Time, in nanoseconds. Samples and jitdumps both use CLOCK_MONOTONIC. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* 0 if the clock cannot be read, as for a process that is gone. */
static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec now = {0};
	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline uint64_t clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

/* How much longer one time is than another, or 0. */
static inline uint64_t clock_excess(uint64_t ns, uint64_t other_ns)
{
	return ns > other_ns ? ns - other_ns : 0;
}

/* The same for an origin that may lie before the clock's own, and so has wrapped around. */
static inline uint64_t clock_since(uint64_t time, uint64_t origin)
{
	return (int64_t)(time - origin) > 0 ? time - origin : 0;
}

static inline struct timespec clock_timespec(uint64_t ns)
{
	return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static inline void clock_sleep(uint64_t ns)
{
	struct timespec length = clock_timespec(ns);
	nanosleep(&length, NULL);
}
