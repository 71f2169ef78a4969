/* Findings: causes of lost time, each with its place, its evidence and what to do. Each kind is a
 * rule of its own, in a file of this folder, and is listed in finding.c. */
#pragma once

#include "analysis/summary/mpi_sites.h"
#include "analysis/summary/places.h"
#include "analysis/summary/regions.h"
#include "analysis/waits/wait_sites.h"

enum finding_kind {
	FINDING_IMBALANCE,
	FINDING_SERIAL,
	FINDING_OVERSUBSCRIBED,
	FINDING_IO,
	FINDING_LOCK,
	FINDING_PAGE_FAULTS,
	FINDING_OPENMP_OVERHEAD,
	FINDING_COMMUNICATION,
	FINDING_SCALAR_LOOP,
	FINDING_UNOPTIMISED,
	FINDING_KIND_COUNT,
};

struct finding {
	enum finding_kind kind;
	uint64_t stake;		   // elapsed nanoseconds
	uint32_t location, caller; // in the user's own code, or NO_INDEX
	const char *text;	   // the evidence; NULL stands for a lack of memory
	const char *advice;
	const char *options; // of the `sonde report` that shows more; it focuses on the function
};

/* Set the first four fields, and zero the rest. */
struct findings {
	const struct run_time *time;
	const struct regions *regions;
	const struct mpi_sites *mpi;
	const struct wait_sites *waits;

	VEC(struct finding) list; // the largest first
	VEC(const char *) hints;  // on what the recording cannot tell
	struct arena texts;
};

struct error *findings_search(struct findings *findings);
void findings_fini(struct findings *findings);

/* ---- For rules ---- */

/* Whether so much elapsed time is above noise, and more than a few percent of the run. */
bool finding_matters(const struct findings *findings, uint64_t stake);

/* Leaves out one that does not matter. */
struct error *findings_add(struct findings *findings, struct finding finding);
struct error *findings_hint(struct findings *findings, const char *text);

#define FINDING_TEXT(findings, ...) arena_format(&(findings)->texts, __VA_ARGS__)

/* The name of a location's function. */
const char *finding_function(const struct findings *findings, uint32_t location);

/* The heaviest wait of the place's function on these kinds of object, as bits. NULL unless it
 * accounts for a third of the place's time. */
const struct wait_site *finding_wait(const struct findings *findings, const struct place *place,
				     unsigned kinds);

/* For a cost that is paid where it arises. `describe` completes a finding for each function whose
 * cost matters, or else for the costliest if all together do. */
typedef struct error *finding_describer(struct findings *findings, const struct places *places,
					const struct place *place, struct finding *finding);
struct error *findings_add_places(struct findings *findings, struct places *places,
				  finding_describer *describe);

/* The same for kinds of time, in the user's own code. */
struct error *findings_add_kinds(struct findings *findings, unsigned kinds,
				 finding_describer *describe);

typedef struct error *finding_rule(struct findings *findings);
finding_rule find_region_losses, find_serial_stretches, find_uneven_threads, find_mpi_losses,
	find_oversubscription, find_io, find_locks, find_page_faults, find_unoptimised_code,
	find_scalar_loops, find_other_waits, find_unseen_time;
