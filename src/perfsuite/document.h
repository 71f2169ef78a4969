/* What PerfSuite's XML files hold: reports, each on one process or thread.
 *
 * A report has counts, or samples by address ("raw"), or samples by source line ("mapped"). The
 * format knows no call stacks and no time line. What we add to it travels in processing
 * instructions, which leave a file valid for PerfSuite's other readers. */
#pragma once

#include <stdbool.h>

#include "events/counters.h"
#include "events/machine.h"

#define PS_GENERATOR "sonde " SONDE_VERSION
#define PS_UNKNOWN "??" // as a file or function

enum { PS_TIMER_TICK_US = 10000 }; // the period of a timer, unless another is given

/* Texts that a file lacks are NULL, and numbers NO_INDEX or NaN. */
struct ps_run {
	const char *date, *host, *domain_name, *user, *command, *annotation;
	uint32_t pid, rank;
	uint32_t thread; // counts from 0 in its process
	double wall_seconds, user_seconds, system_seconds;
};

struct ps_event {
	const char *name;
	const char *unavailable; // why there is no count
	uint64_t count;
	bool is_derived;
};

struct ps_module {
	const char *path;
	uint64_t offset; // as we write it, a sample's pc less its address in the file
};

struct ps_sample {
	uint64_t pc, count;
	const char *file, *function; // once it is mapped
	uint32_t line;
	uint32_t module;
	uint32_t frame; // in the profile that it was imported into
};

enum ps_kind { PS_COUNTS, PS_RAW, PS_MAPPED };

struct ps_report {
	enum ps_kind kind;
	const char *source;    // the file that it was read from
	const char *generator; // may be NULL
	const char *companion; // the name of the .sonde file beside it, or NULL
	struct ps_run run;
	const struct machine *machine; // may be NULL
	const char *class, *version, *domain;

	bool is_multiplexed;
	VEC(struct ps_event) counts;

	const char *event, *mapper;
	uint64_t period;	// in microseconds for a timer, else in events; 0 if unknown
	uint64_t total_samples; // may exceed the sum: PerfSuite drops those outside its modules
	VEC(struct ps_module) modules;
	VEC(struct ps_sample) samples; // in the order of their modules
};

/* Zeroed, it is empty. */
struct ps_document {
	VEC(struct ps_report) reports;
	VEC(struct machine *) machines;
	struct arena text;
};

void ps_document_fini(struct ps_document *document);

/* Each appends an empty one, or gives NULL without memory. Adding a report moves the others. */
struct ps_report *ps_document_add_report(struct ps_document *document, enum ps_kind kind);
struct machine *ps_document_add_machine(struct ps_document *document);

/* Whether its period is in microseconds. */
bool ps_report_is_timer(const struct ps_report *report);

/* Appends what a counter read, scaled up if it had to share the hardware. False without memory. */
MUST_USE bool ps_report_add_count(struct ps_report *report, const char *name,
				  const struct event *event, struct reading reading,
				  const char *unavailable);

/* "preset" or "native". */
const char *ps_event_type(const char *name);

/* Makes a report whose samples all have their names a mapped one: sorts them by name, and joins
 * those of one line. */
void ps_report_join_lines(struct ps_report *report);
