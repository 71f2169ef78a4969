/* The kinds of core in this machine. Most have one. A hybrid processor has several, such as Intel's
 * P-cores and E-cores, each with a PMU of its own: a counter then runs only while its thread is on
 * that kind, and the kernel refuses to open it for a CPU of another. */
#pragma once

#include "events/core_design.h"

enum { CORE_KINDS_MAX = 6 };

struct core_kind {
	char pmu[64];	 // "cpu_atom"
	char cpus[1024]; // "16-23"; it may be empty unless the processor is hybrid
	uint32_t type;	 // of its raw events
};

struct core_kinds {
	bool is_hybrid;
	uint32_t count; // at least 1, even without any counters
	struct core_kind of[CORE_KINDS_MAX];
};

/* Those that have a CPU online, by their first CPUs. They are read once, by any thread. */
const struct core_kinds *core_kinds_get(void);

enum core_design core_kind_design(const struct core_kind *kind);

/* NULL stands for all CPUs. */
bool core_kind_has_cpu(const struct core_kind *kind, int cpu);

/* Whether a PMU of that name, on any machine, is that of one kind of core. */
bool core_kind_is_named(const char *pmu);
