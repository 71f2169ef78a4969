/* The few macros that every file may need. */
#pragma once

#include <sys/param.h> // MIN, MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at, arguments_at) \
	__attribute__((format(printf, format_at, arguments_at)))

/* Rows of growing arrays are referred to by 32-bit index; this is none of them. */
#define NO_INDEX 0xffffffffU

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Asks for memory that will soon be read. GCC drops the calls of a function that only prefetches,
 * as it would those of an empty one, so this looks as if it did more. */
static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}
