/* Facts about this machine, from /proc, /sys and the processor. What cannot be found out is 0, or
 * an empty string. */
#pragma once

#include "arch/processor.h"
#include "base/containers/arena.h"
#include "base/containers/vec.h"
#include "base/error.h"

/* "data", "instruction", "unified". */
extern const char *const cache_kind_names[];

struct machine_cache {
	enum cache_kind kind;
	uint32_t level, line_bytes, ways;
	uint64_t bytes;
	const char *cpus; // those that share the first CPU's: "0-3"
};

struct machine_node {
	uint32_t number;
	uint64_t memory_bytes;
	const char *cpus, *distances; // "0-3", "10 21"
};

struct machine {
	const char *host, *arch, *kernel;
	const char *vendor, *brand;
	uint32_t family, model, stepping;
	uint32_t cpus, cores, sockets; // online
	double mhz;
	bool is_virtual;
	uint64_t memory_bytes, available_bytes, page_bytes;
	const char *huge_pages; // the policy for transparent ones: "madvise"
	VEC(struct machine_cache) caches;
	tlb_list tlbs;
	VEC(struct machine_node) nodes;
	struct arena text;
};

/* `out` must be zeroed. It fails only without memory. */
MUST_USE struct error *machine_describe(struct machine *out);
void machine_fini(struct machine *machine);

enum { MACHINE_MOST_CPUS = 8192 }; // the kernel's own limit

struct machine_cpu {
	int number;
	bool is_allowed; // by this thread's affinity
};

typedef VEC(struct machine_cpu) cpu_list;

/* Appends the CPUs that are online. Those that we may run on are always among them, though a
 * container may lack /sys or show made-up numbers there. False without memory. */
MUST_USE bool machine_list_cpus(cpu_list *out);

/* The values that formulas may name, each quick to find: "cpus", "cpu-mhz" and
 * "cache-line-bytes". The list ends with a NULL name. */
struct machine_constant {
	const char *name;
	double (*read)(void);
};

extern const struct machine_constant machine_constants[];
