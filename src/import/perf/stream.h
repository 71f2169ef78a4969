/* The kernel's records in a perf.data, inflated and in the order of time.
 *
 * perf copies each CPU's ring in turn, and marks the end of each such round. Whatever is no later
 * than the last record of the round before can have nothing earlier still to come. */
#pragma once

#include "import/conversion.h"
#include "import/perf/header.h"

/* `time` is 0 for a record without one; those come first. The record is valid for the call. */
typedef struct error *perf_record_visitor(void *context, struct perf_record record, uint64_t time);

/* Records that describe the file go into the header as they are met. Damage ends the stream, with
 * a warning. */
MUST_USE struct error *perf_stream(struct import *import, struct perf_header *header,
				   perf_record_visitor *visit, void *context);
