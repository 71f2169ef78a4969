/* The fields of the kernel's sample records, ours and those in a perf.data. Which are there depends
 * on the attributes of the event; linux/perf_event.h gives the layout. */
#pragma once

#include <linux/perf_event.h>

#include "base/io/cursor.h"

/* What a sample says, or the trailer that other records may have. It borrows from the record. */
struct perf_sample {
	uint32_t pid, tid;
	uint32_t cpu;  // NO_INDEX if it has none
	uint64_t time; // 0 if it has none
	uint64_t ip, data_addr, period;
	struct cursor counters; // for perf_sample_next_counter
	struct cursor chain;	// of 64-bit addresses and PERF_CONTEXT_ marks
	uint64_t register_abi;
	struct cursor registers; // one for each bit of sample_regs_user
	struct bytes stack;
};

/* The id of the event that wrote a record of any type, or 0. It is in the same place for all the
 * events of a recording, so `any` may be any of them. `body` follows the record's header. */
uint64_t perf_record_id(const struct perf_event_attr *any, uint32_t type, struct cursor body);

/* Both are false if the record is too short. The first reads only so far as the time, from a record
 * of any type. */
bool perf_record_identity(const struct perf_event_attr *attr, uint32_t type, struct cursor body,
			  struct perf_sample *out);
bool perf_sample_decode(const struct perf_event_attr *attr, struct cursor body,
			struct perf_sample *out);

/* Steps through the counters that were read with a sample: each one's id, and its sum so far. */
bool perf_sample_next_counter(struct cursor *counters, uint64_t read_format, uint64_t *id,
			      uint64_t *sum);
