/* Opening perf events, and saying why the kernel would not. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#include "base/error.h"

/* A software event that an ordinary user may open, on the clock of all our events. */
struct perf_event_attr perf_event_software(enum perf_sw_ids id);

/* A descriptor, or -1 with errno set. `cpu` is -1 for any. */
int perf_event_open_on(const struct perf_event_attr *attr, uint32_t tid, int cpu);

/* Why perf_event_open failed, and what would let it succeed. */
MUST_USE struct error *perf_event_refusal(int errnum);
