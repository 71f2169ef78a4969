/* What a perf.data says of itself: its events, its machine and its build ids.
 *
 * A file has these in a header and in "features" after the records; in pipe mode they are records
 * themselves. The layout is that of perf's Documentation/perf.data-file-format.txt. Strings and
 * bytes are borrowed from the file. */
#pragma once

#include <linux/perf_event.h>

#include "base/containers/id_map.h"
#include "base/containers/interner.h"
#include "base/error.h"
#include "recorder/perf_sample.h"

/* Records that perf makes up, and the kernel's that are newer than some linux/perf_event.h. */
enum perf_record_type {
	RECORD_DEFERRED_CHAIN = 22,
	RECORD_FIRST_OF_PERF = 64,
	RECORD_ATTRIBUTE = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_HARDWARE_TRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_WITH_SIZE = 83,
};

struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct cursor body;
};

/* False, with the cursor unmoved, unless a whole record is there. */
bool perf_record_next(struct cursor *c, struct perf_record *out);

struct perf_event {
	struct perf_event_attr attr; // zeros for what the file's version of it lacks
	const char *name;	     // NULL if the file has none
};

struct perf_header {
	struct cursor records;
	bool is_cut;	    // the file ends before its features do
	bool is_unfinished; // perf died before it had written the header's sizes
	bool is_in_parts;   // most records are in other files
	VEC(struct perf_event) events;
	struct id_map event_of_id;

	const char *host, *release, *version, *arch; // or NULL
	struct cursor command_line;		     // a count, then strings for perf_string()
	uint64_t clock_time, clock_unix_ns;	     // one moment by both clocks, or 0

	struct interner paths;	     // that have a build id
	VEC(struct bytes) build_ids; // by path
};

MUST_USE struct error *perf_header_read(struct bytes file, struct perf_header *out);
void perf_header_fini(struct perf_header *header);

/* Takes in a record of pipe mode. Other types are ignored. */
MUST_USE struct error *perf_header_take(struct perf_header *header, struct perf_record record);

/* The event that wrote a record; NO_INDEX if its id is unknown. */
uint32_t perf_header_event_of(const struct perf_header *header, struct perf_record record);

/* Empty if the file gives none. */
struct bytes perf_header_build_id(const struct perf_header *header, const char *path);

/* A string after its 32-bit size; "" on failure. */
const char *perf_string(struct cursor *c);
