/* Divides a profile as PerfSuite does: into a report for each process, or for each thread.
 *
 * The images that one pid ran in turn are one process. The reports borrow the profile's texts. */
#pragma once

#include <time.h>

#include "base/containers/id_map.h"
#include "perfsuite/document.h"
#include "profile/profile.h"

struct ps_scope {
	bool per_thread;
	bool children; // else only the first process
	uint32_t tid;  // only this thread; 0 for all
};

struct ps_process {
	uint32_t last_image;
	uint32_t thread_count;
	VEC(uint32_t) mappings;
};

struct ps_split {
	uint32_t *report_of_thread; // by its row; NO_INDEX outside the scope
	VEC(uint32_t) process_of_report;
	VEC(struct ps_process) processes;

	// Private.
	struct id_map process_index, report_index;
	uint32_t *process_counts; // by run
};

/* The document and `out` must be empty. The reports get their date in UTC, host, pid, thread,
 * command and wall time. One that covers a whole run gets its CPU time too. */
MUST_USE struct error *ps_split_init(struct ps_split *out, const struct profile *profile,
				     struct ps_scope scope, enum ps_kind kind,
				     struct ps_document *document);
void ps_split_fini(struct ps_split *split);

/* As ctime() has it in English. NULL without memory. */
const char *ps_format_date(struct arena *arena, const struct tm *parts);
