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
	{"cache-references", NULL, "Accesses to an outer cache", HARDWARE(CACHE_REFERENCES)},
	{"cache-misses", NULL, "Misses in an outer cache", HARDWARE(CACHE_MISSES)},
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

/* Intel counts instructions by their width, and a fused multiply-add twice. AMD counts operations. */
#define FP(mask) "FP_ARITH_INST_RETIRED:" mask
#define FP_UP_TO_256_BITS \
	{1, FP("SCALAR_DOUBLE"), FP("SCALAR_SINGLE")}, \
	{2, FP("128B_PACKED_DOUBLE"), NULL}, \
	{4, FP("256B_PACKED_DOUBLE"), FP("128B_PACKED_SINGLE")}

static const struct native_recipe floating_point_operations[] = {
	{{FP_UP_TO_256_BITS, {8, FP("256B_PACKED_SINGLE"), FP("512B_PACKED_DOUBLE")},
	  {16, FP("512B_PACKED_SINGLE"), NULL}}},
	{{FP_UP_TO_256_BITS, {8, FP("256B_PACKED_SINGLE"), NULL}}},
	{{{1, "RETIRED_SSE_AVX_FLOPS:ANY", NULL}}},
	{{{0}}},
};

static const struct native_recipe conditional_branches[] = {
	{{{1, "BR_INST_RETIRED:COND", NULL}}},
	{{{1, "BR_INST_RETIRED:CONDITIONAL", NULL}}},
	{{{1, "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS", NULL}}},
	{{{0}}},
};

/* A preset with neither generic events nor recipes is known, and unavailable. */
const struct preset_event preset_events[] = {
	{"PAPI_TOT_CYC", "Total cycles", .generic = {"cycles"}},
	{"PAPI_TOT_INS", "Instructions completed", .generic = {"instructions"}},
	{"PAPI_REF_CYC", "Reference clock cycles", .generic = {"ref-cycles"}},
	{"PAPI_BR_INS", "Branch instructions", .generic = {"branches"}},
	{"PAPI_BR_MSP", "Conditional branch instructions mispredicted",
	 .generic = {"branch-misses"}},
	{"PAPI_BR_CN", "Conditional branch instructions", .recipes = conditional_branches},
	{"PAPI_FP_OPS", "Floating point operations", .recipes = floating_point_operations},
	{"PAPI_L1_DCA", "Level 1 data cache accesses",
	 .generic = {"L1-dcache-loads", "L1-dcache-stores"},
	 .is_intel_only = true},
	{"PAPI_L1_DCM", "Level 1 data cache misses", .generic = {"L1-dcache-load-misses"}},
	{"PAPI_L1_ICM", "Level 1 instruction cache misses", .generic = {"L1-icache-load-misses"}},
	{"PAPI_L1_TCM", "Level 1 cache misses",
	 .generic = {"L1-dcache-load-misses", "L1-icache-load-misses"}},
	{"PAPI_L2_TCM", "Level 2 cache misses", .generic = {"cache-references"},
	 .is_intel_only = true},
	{"PAPI_L3_TCA", "Level 3 total cache accesses", .generic = {"cache-references"},
	 .is_intel_only = true},
	{"PAPI_L3_TCM", "Level 3 cache misses", .generic = {"cache-misses"},
	 .is_intel_only = true},
	{"PAPI_LD_INS", "Load instructions", .generic = {"L1-dcache-loads"},
	 .is_intel_only = true},
	{"PAPI_SR_INS", "Store instructions", .generic = {"L1-dcache-stores"},
	 .is_intel_only = true},
	{"PAPI_LST_INS", "Load/store instructions completed",
	 .generic = {"L1-dcache-loads", "L1-dcache-stores"},
	 .is_intel_only = true},
	{"PAPI_TLB_DM", "Data translation lookaside buffer misses",
	 .generic = {"dTLB-load-misses", "dTLB-store-misses"}},
	{"PAPI_TLB_IM", "Instruction translation lookaside buffer misses",
	 .generic = {"iTLB-load-misses"}},
	{"PAPI_STL_ICY", "Cycles with no instruction issue",
	 .generic = {"stalled-cycles-frontend"}},
	{"PAPI_RES_STL", "Cycles stalled on any resource", .generic = {"stalled-cycles-backend"}},
	{"PAPI_FP_INS", .description = "Floating point instructions"},
	{"PAPI_SP_OPS", .description = "Single precision floating point operations"},
	{"PAPI_DP_OPS", .description = "Double precision floating point operations"},
	{"PAPI_VEC_INS", .description = "Vector/SIMD instructions"},
	{"PAPI_TOT_IIS", .description = "Instructions issued"},
	{"PAPI_BR_PRC", .description = "Conditional branch instructions correctly predicted"},
	{"PAPI_BR_TKN", .description = "Conditional branch instructions taken"},
	{"PAPI_L1_ICA", .description = "Level 1 instruction cache accesses"},
	{"PAPI_L2_DCA", .description = "Level 2 data cache accesses"},
	{"PAPI_L2_DCM", .description = "Level 2 data cache misses"},
	{"PAPI_L2_ICA", .description = "Level 2 instruction cache accesses"},
	{"PAPI_L2_ICM", .description = "Level 2 instruction cache misses"},
	{"PAPI_L2_TCA", .description = "Level 2 total cache accesses"},
	{"PAPI_L3_DCA", .description = "Level 3 data cache accesses"},
	{"PAPI_L3_DCM", .description = "Level 3 data cache misses"},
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
	const struct preset_event *preset = preset_event_find(name);
	if (preset && preset->generic[0] && !preset->generic[1] && !preset->is_intel_only)
		return preset->generic[0];
	const struct generic_event *generic = generic_event_find(name);
	return generic ? generic->name : name;
}

bool event_names_match(const char *a, const char *b)
{
	return strcasecmp(plainest_name(a), plainest_name(b)) == 0;
}
