/* The kernel's records, whose fields depend on the attributes of the event that they came from.
 * linux/perf_event.h gives the layout. */
#pragma once

#include "import/perf/header.h"

/* What a sample says, or the trailer that other records may have. */
struct perf_sample {
	uint32_t event; // NO_INDEX if its id is unknown
	uint32_t pid, tid, cpu;
	uint64_t time; // 0 if it has none
	uint64_t ip, period;
	struct cursor counters; // for perf_next_counter
	struct cursor chain;	// of 64-bit addresses and PERF_CONTEXT_ marks
	uint64_t register_abi;
	struct cursor registers; // one for each bit of sample_regs_user
	struct bytes stack;
};

/* Both are false if the record is too short or its event unknown. The first reads only so far as
 * the time, from a record of any type. */
bool perf_decode_identity(const struct perf_header *header, struct perf_record record,
			  struct perf_sample *out);
bool perf_decode_sample(const struct perf_header *header, struct perf_record record,
			struct perf_sample *out);

/* Steps through the counters that were read with a sample: each one's id, and its sum so far. */
bool perf_next_counter(struct cursor *counters, uint64_t read_format, uint64_t *id, uint64_t *sum);
