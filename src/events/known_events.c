#include "events/known_events.h"

#include <strings.h>

// clang-format off
#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define CACHE(id, operation, result) PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##id | \
	PERF_COUNT_HW_CACHE_OP_##operation << 8 | PERF_COUNT_HW_CACHE_RESULT_##result << 16
#define CACHE_PAIR(name, words, id, one, many, operation) \
	{name "-" many, NULL, words " " many, CACHE(id, operation, ACCESS)}, \
	{name "-" one "-misses", NULL, words " " one " misses", CACHE(id, operation, MISS)}
#define LOADS(name, words, id) CACHE_PAIR(name, words, id, "load", "loads", READ)
#define STORES(name, words, id) CACHE_PAIR(name, words, id, "store", "stores", WRITE)
#define PREFETCHES(name, words, id) CACHE_PAIR(name, words, id, "prefetch", "prefetches", PREFETCH)
#define ACCESSES(...) LOADS(__VA_ARGS__), STORES(__VA_ARGS__), PREFETCHES(__VA_ARGS__)

const struct generic_event generic_events[] = {
	{"task-clock", NULL, "Time on a CPU, by the scheduler's clock", SOFTWARE(TASK_CLOCK)},
	{"cpu-clock", NULL, "Time on a CPU, by that CPU's clock", SOFTWARE(CPU_CLOCK)},
	{"page-faults", "faults", "Page faults", SOFTWARE(PAGE_FAULTS)},
	{"minor-faults", NULL, "Page faults served from memory", SOFTWARE(PAGE_FAULTS_MIN)},
	{"major-faults", NULL, "Page faults that waited for I/O", SOFTWARE(PAGE_FAULTS_MAJ)},
	{"context-switches", "cs", "Context switches", SOFTWARE(CONTEXT_SWITCHES)},
	{"cpu-migrations", "migrations", "Moves to another CPU", SOFTWARE(CPU_MIGRATIONS)},
	{"alignment-faults", NULL, "Unaligned accesses fixed up", SOFTWARE(ALIGNMENT_FAULTS)},
	{"emulation-faults", NULL, "Instructions emulated", SOFTWARE(EMULATION_FAULTS)},

	{"cycles", "cpu-cycles", "Core cycles", HARDWARE(CPU_CYCLES)},
	{"instructions", NULL, "Instructions retired", HARDWARE(INSTRUCTIONS)},
	{"branches", "branch-instructions", "Branches retired", HARDWARE(BRANCH_INSTRUCTIONS)},
	{"branch-misses", NULL, "Branches mispredicted", HARDWARE(BRANCH_MISSES)},
	{"cache-references", NULL, "Accesses to one cache: the last level on Intel, level 2 on AMD, level 1 on Arm",
	 HARDWARE(CACHE_REFERENCES)},
	{"cache-misses", NULL, "Misses in the cache of cache-references", HARDWARE(CACHE_MISSES)},
	{"ref-cycles", NULL, "Cycles at the nominal frequency", HARDWARE(REF_CPU_CYCLES)},
	{"bus-cycles", NULL, "Bus cycles", HARDWARE(BUS_CYCLES)},
	{"stalled-cycles-frontend", "idle-cycles-frontend", "Cycles without an instruction to issue",
	 HARDWARE(STALLED_CYCLES_FRONTEND)},
	{"stalled-cycles-backend", "idle-cycles-backend", "Cycles stalled in execution",
	 HARDWARE(STALLED_CYCLES_BACKEND)},

	ACCESSES("L1-dcache", "Level 1 data cache", L1D),
	LOADS("L1-icache", "Level 1 instruction cache", L1I),
	PREFETCHES("L1-icache", "Level 1 instruction cache", L1I),
	ACCESSES("LLC", "Last-level cache", LL),
	ACCESSES("dTLB", "Data TLB", DTLB),
	LOADS("iTLB", "Instruction TLB", ITLB),
	LOADS("branch", "Branch predictor", BPU),
	ACCESSES("node", "Local memory", NODE),
	{0},
};

const struct preset_event preset_events[] = {
	{"PAPI_TOT_CYC", "Total cycles", "cycles"},
	{"PAPI_TOT_INS", "Instructions completed", "instructions"},
	{"PAPI_REF_CYC", "Reference clock cycles", "ref-cycles"},
	{"PAPI_BR_INS", "Branch instructions", "branches"},
	{"PAPI_BR_MSP", "Conditional branch instructions mispredicted", "branch-misses"},
	{"PAPI_BR_CN", "Conditional branch instructions", NULL},
	{"PAPI_FP_OPS", "Floating point operations", NULL},
	{"PAPI_L1_DCA", "Level 1 data cache accesses", NULL},
	{"PAPI_L1_DCM", "Level 1 data cache misses", NULL},
	{"PAPI_L1_ICM", "Level 1 instruction cache misses", NULL},
	{"PAPI_L1_TCM", "Level 1 cache misses", NULL},
	{"PAPI_L2_TCM", "Level 2 cache misses", NULL},
	{"PAPI_L3_TCA", "Level 3 total cache accesses", NULL},
	{"PAPI_L3_TCM", "Level 3 cache misses", NULL},
	{"PAPI_LD_INS", "Load instructions", NULL},
	{"PAPI_SR_INS", "Store instructions", NULL},
	{"PAPI_LST_INS", "Load/store instructions completed", NULL},
	{"PAPI_TLB_DM", "Data translation lookaside buffer misses", NULL},
	{"PAPI_TLB_IM", "Instruction translation lookaside buffer misses", NULL},
	{"PAPI_STL_ICY", "Cycles with no instruction issue", NULL},
	{"PAPI_RES_STL", "Cycles stalled on any resource", NULL},
	{"PAPI_FP_INS", "Floating point instructions", NULL},
	{"PAPI_SP_OPS", "Single precision floating point operations", NULL},
	{"PAPI_DP_OPS", "Double precision floating point operations", NULL},
	{"PAPI_VEC_INS", "Vector/SIMD instructions", NULL},
	{"PAPI_TOT_IIS", "Instructions issued", NULL},
	{"PAPI_BR_PRC", "Conditional branch instructions correctly predicted", NULL},
	{"PAPI_BR_TKN", "Conditional branch instructions taken", NULL},
	{"PAPI_L1_ICA", "Level 1 instruction cache accesses", NULL},
	{"PAPI_L2_DCA", "Level 2 data cache accesses", NULL},
	{"PAPI_L2_DCM", "Level 2 data cache misses", NULL},
	{"PAPI_L2_ICA", "Level 2 instruction cache accesses", NULL},
	{"PAPI_L2_ICM", "Level 2 instruction cache misses", NULL},
	{"PAPI_L2_TCA", "Level 2 total cache accesses", NULL},
	{"PAPI_L3_DCA", "Level 3 data cache accesses", NULL},
	{"PAPI_L3_DCM", "Level 3 data cache misses", NULL},
	{0},
};
// clang-format on

const struct generic_event *generic_event_find(const char *name)
{
	for (const struct generic_event *event = generic_events; event->name; event++)
		if (strcasecmp(event->name, name) == 0 ||
		    (event->alias && strcasecmp(event->alias, name) == 0))
			return event;
	return NULL;
}

const struct preset_event *preset_event_find(const char *name)
{
	for (const struct preset_event *event = preset_events; event->name; event++)
		if (strcasecmp(event->name, name) == 0)
			return event;
	return NULL;
}

const struct generic_event *generic_event_of(const char *name)
{
	const struct preset_event *preset = preset_event_find(name);
	return generic_event_find(preset && preset->generic ? preset->generic : name);
}

const char *event_known_name(size_t index)
{
	size_t generics = COUNT_OF(generic_events) - 1;
	if (index < generics)
		return generic_events[index].name;
	return preset_events[MIN(index - generics, COUNT_OF(preset_events) - 1)].name;
}

const char *event_description(const char *name)
{
	const struct generic_event *generic = generic_event_find(name);
	if (generic)
		return generic->description;
	const struct preset_event *preset = preset_event_find(name);
	return preset ? preset->description : NULL;
}

static const char *plainest_name(const char *name)
{
	const struct generic_event *generic = generic_event_of(name);
	return generic ? generic->name : name;
}

bool event_names_match(const char *a, const char *b)
{
	return strcasecmp(plainest_name(a), plainest_name(b)) == 0;
}
