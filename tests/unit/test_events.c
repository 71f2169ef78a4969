/* Event names and their encodings, also for CPUs that this machine is not; formulas; and scaling.
 */
#include <math.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/text/text.h"
#include "check.h"
#include "events/counters.h"
#include "events/formula.h"
#include "events/mark.h"
#include "events/native_events.h"
#include "events/pmu_events.h"
#include "events/recipes.h"

/* "TYPE:CONFIG*WEIGHT+... " for each event, with its domain's letter and its group. */
static char *describe(const char *text)
{
	SCOPED(event_list_fini) struct event_list list = {0};
	AUTO(error_free) struct error *err = event_list_parse(&list, text, EVENT_DOMAIN_ALL);
	char *result = NULL;
	size_t size;
	FILE *stream = open_memstream(&result, &size);
	vec_each(event, &list.events) {
		// On a hybrid machine, as the first kind of core has it.
		const struct event_term *terms = event->terms;
		for (uint32_t i = 0; i < event->term_count && terms[i].cores == terms->cores; i++)
			fprintf(stream, "%s%u:%x*%d", i ? "+" : "", terms[i].type,
				(uint32_t)terms[i].config, terms[i].weight);
		fprintf(stream, "/%c%u ", *event_domain_names[event->domain], event->group);
	}
	fputs(err ? err->message : "", stream);
	fclose(stream);
	return result;
}

static void expect(const char *text, const char *expected)
{
	AUTO(free) char *found = describe(text);
	assert_string_equal(found, expected);
}

TEST(generic_names_presets_and_raw_codes)
{
	expect("cycles,CPU-CYCLES:u, Instructions", "0:0*1/a0 0:0*1/u0 0:1*1/a0 ");
	expect("l1-dcache-load-misses:k;LLC-stores", "3:10000*1/k0 3:102*1/a0 ");
	expect("r01c2,R0x1A8:u", "4:1c2*1/a0 4:1a8*1/u0 ");
	expect("faults,,page-faults,", "1:2*1/a0 ");
	expect("{cycles,instructions:k}:u,{cycles}", "0:0*1/u1 0:1*1/k1 0:0*1/a3 ");
}

TEST(names_of_one_event_match)
{
	assert_true(event_names_match("PAPI_TOT_CYC", "cpu-cycles"));
	assert_false(event_names_match("PAPI_TLB_DM", "dTLB-load-misses"));
	assert_false(event_names_match("PAPI_L3_TCM", "cache-misses"));
}

/* libpfm4 takes its model once, so each gets a process. This one must not have loaded it. */
static void expect_on(const char *model, const char *text, const char *expected)
{
	pid_t pid = fork();
	if (pid == 0) {
		setenv("LIBPFM_FORCE_PMU", model, true);
		if (native_events_missing())
			_exit(2);
		char *found = describe(text);
		if (!text_starts_with(found, expected))
			fprintf(stderr, "%s on %s is %s\n", text, model, found);
		_exit(!text_starts_with(found, expected));
	}
	int status;
	waitpid(pid, &status, 0);
	if (WEXITSTATUS(status) == 2) {
		print_message("libpfm4 is not available\n");
		skip();
	}
	assert_int_equal(status, 0);
}

TEST(native_names_on_other_processors)
{
	expect_on("skx", "L2_RQSTS:MISS,inst_retired.any_p:u", "4:3f24*1/a0 4:c0*1/u0 ");
	expect_on("skx", "UOPS_ISSUED:ANY:k:c=1:i=1", "4:180010e*1/k0 ");
	expect_on("amd64_fam19h_zen3", "RETIRED_INSTRUCTIONS", "4:c0*1/a0 ");
	expect_on("skx", "L2_RQST", "unknown event 'L2_RQST'; the nearest: 'L2_RQSTS'");
	expect_on("skx", "L2_RQSTS:MISZ",
		  "event 'L2_RQSTS:MISZ': invalid event attribute; the nearest: 'MISS'");
}

/* The recipe of a preset must be libpfm4's encoding of the native events that PAPI names. */
static void expect_recipe(const char *model, const char *vendor, uint32_t family, uint32_t number,
			  const char *preset, const char *natives)
{
	AUTO(free)
	char *cpuinfo = text_format("vendor_id\t: %s\ncpu family\t: %u\nmodel\t\t: %u\n", vendor,
				    family, number);
	struct cpu_id id = cpu_id_parse(cpuinfo);
	const struct recipe *recipe = recipe_find(preset, core_design_of(&id, "cpu"));
	assert_non_null(recipe);
	char codes[256] = "";
	for (size_t i = 0; i < RECIPE_MAX_TERMS && recipe->terms[i].weight; i++)
		snprintf(codes + strlen(codes), sizeof(codes) - strlen(codes), "4:%lx*1/a0 ",
			 recipe->terms[i].code);
	expect_on(model, natives, codes);
}

#define INTEL(name, number) name, "GenuineIntel", 6, number
#define AMD(name, family, number) "amd64_" name, "AuthenticAMD", family, number
#define FP(masks) "FP_ARITH_INST_RETIRED:" masks ","

TEST(recipes_agree_with_libpfm4)
{
	expect_recipe(INTEL("bdw_ep", 0x4f), "PAPI_SP_OPS",
		      FP("SCALAR_SINGLE") FP("128B_PACKED_SINGLE") FP("256B_PACKED_SINGLE"));
	expect_recipe(INTEL("skx", 0x55), "PAPI_DP_OPS",
		      FP("SCALAR_DOUBLE") FP("128B_PACKED_DOUBLE") FP("256B_PACKED_DOUBLE")
			      FP("512B_PACKED_DOUBLE"));
	expect_recipe(INTEL("hsw", 0x3c), "PAPI_BR_CN", "BR_INST_RETIRED:CONDITIONAL");
	expect_recipe(INTEL("skx", 0x55), "PAPI_TLB_IM", "ITLB_MISSES:MISS_CAUSES_A_WALK");
	expect_recipe(INTEL("icx", 0x6a), "PAPI_BR_PRC",
		      "BR_INST_RETIRED:COND,BR_MISP_RETIRED:COND");
	expect_recipe(INTEL("spr", 0x8f), "PAPI_L1_TCM", "L1D:REPLACEMENT,L2_RQSTS:ALL_CODE_RD");
	expect_recipe(INTEL("spr", 0x8f), "PAPI_L2_DCM", "OFFCORE_REQUESTS:DATA_RD");
	expect_recipe(INTEL("spr", 0x8f), "PAPI_TLB_DM",
		      "DTLB_LOAD_MISSES:WALK_COMPLETED,DTLB_STORE_MISSES:WALK_COMPLETED");
	expect_recipe(AMD("fam17h_zen2", 23, 0x31), "PAPI_FP_OPS", "RETIRED_SSE_AVX_FLOPS:ANY");
	expect_recipe(AMD("fam19h_zen3", 25, 1), "PAPI_L1_DCM",
		      "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:LS_RD_BLK_C_S:CHANGE_TO_X");
	expect_recipe(AMD("fam19h_zen3", 25, 1), "PAPI_L2_TCM",
		      "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C:IC_FILL_MISS");
}

TEST(current_servers_have_the_common_presets)
{
	static const char *const presets[] = {
		"PAPI_FP_OPS", "PAPI_L1_DCA", "PAPI_L1_DCM", "PAPI_L1_ICM", "PAPI_L1_TCM",
		"PAPI_L2_DCM", "PAPI_L2_TCA", "PAPI_L2_TCM", "PAPI_TLB_DM", "PAPI_TLB_IM"};
	static const enum core_design designs[] = {
		CORE_SKYLAKE_X, CORE_ICE_LAKE, CORE_SAPPHIRE_RAPIDS, CORE_ZEN_2, CORE_ZEN_3,
		CORE_ZEN_4,	CORE_ZEN_5,    CORE_NEOVERSE_SVE,    CORE_A64FX};
	for (size_t i = 0; i < COUNT_OF(presets); i++)
		for (size_t j = 0; j < COUNT_OF(designs); j++)
			assert_non_null(recipe_find(presets[i], designs[j]));
}

TEST(the_kernels_own_formats)
{
	static const char *const files[][2] = {
		{"cpu"},
		{"cpu/format"},
		{"cpu/events"},
		{"cpu/type", "4\n"},
		{"cpu/format/event", "config:0-7,32-35\n"},
		{"cpu/format/inv", "config:23\n"},
		{"cpu/format/ldlat", "config1:0-15\n"},
		{"cpu/events/loads", "event=0xcd,ldlat=3\n"},
	};
	char folder[] = "/tmp/sonde-pmu-XXXXXX", path[64];
	assert_non_null(mkdtemp(folder));
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		snprintf(path, sizeof(path), "%s/%s", folder, files[i][0]);
		FILE *file = files[i][1] ? fopen(path, "w") : NULL;
		assert_true(file ? fputs(files[i][1], file) >= 0 && !fclose(file)
				 : !mkdir(path, 0700));
	}
	struct event_term term;
	assert_ok(pmu_event_encode(folder, "cpu/event=0x28f,inv/", &term));
	assert_int_equal(term.config, 0x20080008f);
	assert_ok(pmu_event_encode(folder, "cpu/loads,ldlat=30/", &term));
	assert_true(term.type == 4 && term.config == 0xcd && term.config1 == 30);
	assert_fails(pmu_event_encode(folder, "cpu/event=0x1000/", &term), "too large");
	assert_fails(pmu_event_encode(folder, "cpu/stores/", &term), "'stores' is not among");
	assert_fails(pmu_event_encode(folder, "cpu/event=1", &term), "not of the form");
	assert_fails(pmu_event_encode(folder, "gpu/busy/", &term), "no PMU named 'gpu'");
	for (size_t i = COUNT_OF(files); i--;) {
		snprintf(path, sizeof(path), "%s/%s", folder, files[i][0]);
		remove(path);
	}
	rmdir(folder);
}

TEST(terms_that_took_turns_are_scaled_apart)
{
	struct event event = {.term_count = 2, .terms = {{.weight = 1}, {.weight = 4}}};
	struct reading sum =
		reading_of_terms(&event, (struct reading[]){{50, 100, 50}, {5, 100, 25}});
	assert_true(reading_scaled(sum) == 100 + 4 * 20 && sum.running_ns == 25);
	sum = reading_of_terms(&event, (struct reading[]){{50, 100, 50}, {0, 100, 0}});
	assert_true(isnan(reading_scaled(sum)));
}

TEST(kinds_of_core_share_the_time)
{
	static const struct core_kind big, small;
	struct event event = {.term_count = 3,
			      .terms = {{.weight = 2, .cores = &big},
					{.weight = -1, .cores = &big},
					{.weight = 1, .cores = &small}}};
	struct reading sum = reading_of_terms(
		&event, (struct reading[]){{60, 100, 60}, {20, 100, 60}, {7, 100, 40}});
	assert_true(sum.value == 107 && sum.running_ns == sum.enabled_ns);
	sum = reading_of_terms(&event, (struct reading[]){{0, 0, 0}, {0, 0, 0}, {7, 100, 50}});
	assert_true(reading_scaled(sum) == 14);
	sum = reading_of_terms(&event, (struct reading[]){{1, 9, 9}, {3, 9, 9}, {0, 9, 0}});
	assert_true(reading_scaled(sum) == 0);
}

static double length_of(void *context, const char *name)
{
	(void)context;
	return (double)strlen(name);
}

static double evaluate(const char *formula)
{
	double value = 0;
	assert_ok(formula_evaluate(formula, length_of, NULL, &value));
	return value;
}

TEST(formulas_follow_arithmetic)
{
	assert_true(evaluate("2 + 3 * 4 - 10 / 5 / 2") == 13);
	assert_true(evaluate("8 - 2 - 1 - -(1e1)") == 15);
	assert_true(evaluate("a-b - c-1") == 1);
	assert_true(evaluate("abs(1 - \"msr/tsc/\") + abs") == 10);
	assert_true(isnan(evaluate("1 / (1 / 0)")));
}

TEST(only_our_own_mappings_are_marks)
{
	enum profile_mark_kind kind;
	struct bytes name;
	assert_true(mark_parse("/memfd:sonde-mark:e:a (deleted) (deleted)", &kind, &name));
	assert_true(kind == PROFILE_MARK_REGION_END && name.size == strlen("a (deleted)"));
	assert_false(mark_parse("/memfd:sonde-mark:", &kind, &name));
	assert_false(mark_parse("/memfd:sonde-mark:z:a (deleted)", &kind, &name));
	assert_false(mark_parse("/memfd:jit (deleted)", &kind, &name));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(generic_names_presets_and_raw_codes),
		cmocka_unit_test(names_of_one_event_match),
		cmocka_unit_test(native_names_on_other_processors),
		cmocka_unit_test(recipes_agree_with_libpfm4),
		cmocka_unit_test(current_servers_have_the_common_presets),
		cmocka_unit_test(the_kernels_own_formats),
		cmocka_unit_test(terms_that_took_turns_are_scaled_apart),
		cmocka_unit_test(kinds_of_core_share_the_time),
		cmocka_unit_test(formulas_follow_arithmetic),
		cmocka_unit_test(only_our_own_mappings_are_marks),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
