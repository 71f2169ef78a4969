/* How large the kernel's rings and stack copies should be: pure arithmetic.
 *
 * Rings are locked memory. Each CPU in use needs two, one for samples and a small one
 * for mappings and processes, so that an overflow of samples loses no mapping. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct ring_needs {
	uint32_t cpu_count; // that the program may use
	uint64_t period_ns;
	uint64_t budget_bytes; // of locked memory, for all rings with their header pages
	uint32_t page_size;
};

struct ring_plan {
	uint32_t sample_ring_bytes, tracking_ring_bytes; // powers of two; 0 if nothing fits
	uint32_t copy_bytes;
	uint32_t watermark_bytes; // how full a ring of samples is when it wakes its reader
	bool is_limited;	  // a larger budget would have given larger rings
};

enum { RING_USUAL_COPY = 32 << 10, RING_FULL_COPY = 48 << 10 };

struct ring_plan ring_plan_for(const struct ring_needs *needs);

uint64_t ring_plan_total(const struct ring_plan *plan, const struct ring_needs *needs);
