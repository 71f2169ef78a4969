/* The records that our events write, as raw events. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "recorder/raw_event.h"

/* What every record carries; a sample adds perhaps a period and a kernel chain, then registers and
 * stack. */
#define DECODE_IDENTITY \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_CPU)

// PERF_SAMPLE_DATA_PAGE_SIZE, which headers before Linux 5.11 lack. It ends our samples.
enum { DECODE_PAGE_SIZE = 1 << 22 };

/* Where in a record its time is. */
static inline size_t decode_time_offset(const struct perf_event_header *header)
{
	return header->type == PERF_RECORD_SAMPLE ? 16 : header->size - 24;
}

/* The id of the perf event that wrote a sample; 0 for any other record. */
uint64_t decode_sample_id(struct bytes record);

/* False for a record of no interest. The event borrows from the record, which is aligned. */
bool decode_record(struct bytes record, const struct perf_event_attr *attr, struct raw_event *out);
