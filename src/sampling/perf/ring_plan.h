/* How large the kernel's rings and stack copies should be: pure arithmetic.
 *
 * Rings are locked memory. Each CPU needs two, one for samples and a small one
 * for mappings and processes, so that an overflow of samples loses no mapping.
 * Only the CPUs that the program may run on get a full-size ring. */
#pragma once

#include <stdint.h>

struct ring_needs {
	uint32_t cpu_count, busy_cpu_count; // online; and in the program's affinity mask
	uint64_t period_ns;
	uint64_t budget_bytes; // for all rings with their header pages
	uint32_t page_size;
};

struct ring_plan {
	// Powers of two; all 0 if the budget is too small for any.
	uint32_t busy_ring_bytes, idle_ring_bytes, tracking_ring_bytes;
	uint32_t copy_bytes;
	uint32_t watermark_bytes; // how full a busy ring is when it wakes us
};

enum { RING_MOST_BYTES = 32 << 20, RING_FULL_COPY = 48 << 10 };

struct ring_plan ring_plan_for(const struct ring_needs *needs);

uint64_t ring_plan_total(const struct ring_plan *plan, const struct ring_needs *needs);
