/* Puts perf's samples to the recorder, with whichever kind of stack they have: a copy to unwind, a
 * chain of frame pointers, or only the sampled address. */
#pragma once

#include "import/conversion.h"
#include "import/perf/header.h"
#include "recorder/recorder.h"

/* Set the first three fields, and zero the rest. */
struct perf_samples {
	struct import *import;
	const struct perf_header *header;
	struct recorder *recorder;
	VEC(uint64_t) kernel, user; // the addresses of the sample in hand
	struct unwind_frame lone_frame;
	struct unwind_stack without_callers;
	struct id_map counter_rows; // by id
	VEC(uint64_t) counter_sums;

	uint64_t unreadable;
	const char *unsupported; // the first feature that cost samples their callers, or NULL
};

void perf_samples_fini(struct perf_samples *samples);

MUST_USE struct error *perf_samples_take(struct perf_samples *samples, struct perf_record record);
