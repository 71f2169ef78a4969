/* What is known of each program's system call sites, and which of them to watch next.
 *
 * The C library has hundreds, and a CPU has four breakpoints. So some probes search: they watch
 * four sites that have not been seen in use. The others measure two that have, and favour the busy
 * ones. Processes that run one program share what is learnt. All of this is safe on any thread. */
#pragma once

#include <pthread.h>

#include "base/containers/id_table.h"
#include "process/address_space.h"

enum { PLAN_MOST_SITES = 4, PLAN_MEASURED_SITES = 2 };

struct planned_site {
	uint32_t index;	       // among the program's
	uint64_t runtime_addr; // of its instruction
	double chance;	       // that it had of being measured

	// What came of it.
	bool was_used, was_inside;
};

struct probe_plan {
	uint32_t program;
	bool measures;
	uint32_t count;
	struct planned_site sites[PLAN_MOST_SITES]; // the busiest first
};

/* Zeroed, it is empty. */
struct call_sites {
	pthread_mutex_t lock;
	struct id_table programs; // by their first module
	struct id_table searched; // the sites of each module
};

void call_sites_fini(struct call_sites *sites);

/* On the recorder's thread: finds the sites of a process's program, unless that has been done. */
MUST_USE struct error *call_sites_add_program(struct call_sites *sites,
					      const struct address_space *space);

/* On the recorder's thread: notes that a site is in use. Any other address is ignored. */
MUST_USE struct error *call_sites_add_used(struct call_sites *sites,
					   const struct address_space *space,
					   uint64_t runtime_addr);

/* `search_share` is how many of the plans should search. False if there is nothing to watch. */
bool call_sites_plan(struct call_sites *sites, const struct address_space *space,
		     double search_share, struct probe_plan *out);

void call_sites_learn(struct call_sites *sites, const struct probe_plan *plan);
