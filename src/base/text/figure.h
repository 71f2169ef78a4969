/* Numbers as people read them. */
#pragma once

#include <stdint.h>

#include "base/clock.h"
#include "base/macros.h"

/* A short text, by value: `figure_count(n).text` lasts to the end of the statement. */
struct figure {
	char text[40];
};

PRINTF_LIKE(1, 2) struct figure figure_format(const char *format, ...);
struct figure figure_count(uint64_t count);   // "1,994"
struct figure figure_percent(double share);   // "50.0%", "<0.1%"; "-" for 0
struct figure figure_seconds(double seconds); // "1.50 s", "12 ms"
struct figure figure_memory(double bytes);    // "105 MB", "1.50 GB"

static inline struct figure figure_ns(uint64_t ns)
{
	return figure_seconds((double)ns / NS_PER_SECOND);
}
