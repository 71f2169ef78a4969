/* Puts perf's samples to the recorder, with whichever kind of stack they have: a copy to unwind, a
 * chain of frame pointers, or only the sampled address. */
#pragma once

#include "import/event_rows.h"
#include "import/perf/header.h"
#include "recorder/recorder.h"

/* Set the first four fields, and zero the rest. */
struct perf_samples {
	struct import *import;
	const struct perf_header *header;
	const perf_event_rows *event_rows;
	struct recorder *recorder;
	VEC(uint64_t) kernel, user; // the addresses of the sample in hand
	struct unwind_frame lone_frame;
	struct unwind_stack without_callers;
	struct id_map id_numbers;
	struct id_map counter_rows; // by the number of an id, and a thread
	VEC(uint64_t) counter_sums;

	uint64_t unreadable;
	const char *unsupported; // the first feature that cost samples their callers, or NULL
};

void perf_samples_fini(struct perf_samples *samples);

/* What it holds that grows with the file. */
static inline uint64_t perf_samples_memory(const struct perf_samples *samples)
{
	return 2 * (sizeof(struct id_map_entry) + 2 * sizeof(uint64_t)) *
	       samples->counter_sums.count;
}

MUST_USE struct error *perf_samples_take(struct perf_samples *samples, struct perf_record record);
