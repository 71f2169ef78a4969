/* The models are grouped as in the kernel's tools/perf/pmu-events/arch/ARCH/mapfile.csv. */
#include "events/core_design.h"

#include "base/text/text.h"

static const struct {
	enum core_design design, of_e_cores;
	uint8_t models[8];
} intel_models[] = {
	{CORE_SANDY_BRIDGE, 0, {0x2a, 0x2d}},
	{CORE_IVY_BRIDGE, 0, {0x3a, 0x3e}},
	{CORE_HASWELL, 0, {0x3c, 0x3f, 0x45, 0x46}},
	{CORE_BROADWELL, 0, {0x3d, 0x47, 0x4f, 0x56}},
	{CORE_SKYLAKE, 0, {0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}},
	{CORE_SKYLAKE_X, 0, {0x55}},
	{CORE_ICE_LAKE, 0, {0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7}},
	{CORE_SAPPHIRE_RAPIDS, 0, {0x8f, 0xcf, 0xad, 0xae}},
	{CORE_ALDER_LAKE, CORE_GRACEMONT, {0x97, 0x9a, 0xb7, 0xba, 0xbf}},
	{CORE_ALDER_LAKE, CORE_CRESTMONT, {0xaa, 0xac, 0xb5}},
	{CORE_LION_COVE, CORE_SKYMONT, {0xbd, 0xc5, 0xc6}},
	{CORE_GRACEMONT, CORE_GRACEMONT, {0xbe}},
	{CORE_SIERRA_FOREST, 0, {0xaf}},
	{CORE_KNIGHTS_LANDING, 0, {0x57, 0x85}},
};

/* The first row that fits holds. */
static const struct {
	uint32_t family, first_model, last_model;
	enum core_design design;
} amd_models[] = {
	{0x17, 0x00, 0x2f, CORE_ZEN_1}, {0x17, 0x30, 0xff, CORE_ZEN_2},
	{0x19, 0x10, 0x1f, CORE_ZEN_4}, {0x19, 0x00, 0x5f, CORE_ZEN_3},
	{0x19, 0x60, 0xff, CORE_ZEN_4}, {0x1a, 0x00, 0x2f, CORE_ZEN_5},
	{0x1a, 0x40, 0x4f, CORE_ZEN_5}, {0x1a, 0x60, 0x7f, CORE_ZEN_5},
};

static enum core_design intel_design(const struct cpu_id *id, const char *pmu)
{
	if (id->family != 6 || !id->model || id->model > UINT8_MAX)
		return CORE_UNKNOWN;
	// Arrow Lake has a third kind, cpu_lowpower.
	bool is_e_core = !text_equal(pmu, "cpu") && !text_equal(pmu, "cpu_core");
	for (size_t i = 0; i < COUNT_OF(intel_models); i++)
		if (memchr(intel_models[i].models, (int)id->model, sizeof(intel_models[i].models)))
			return is_e_core ? intel_models[i].of_e_cores : intel_models[i].design;
	return CORE_UNKNOWN;
}

static enum core_design amd_design(const struct cpu_id *id)
{
	for (size_t i = 0; i < COUNT_OF(amd_models); i++)
		if (id->family == amd_models[i].family && id->model >= amd_models[i].first_model &&
		    id->model <= amd_models[i].last_model)
			return amd_models[i].design;
	return CORE_UNKNOWN;
}

static enum core_design arm_design(const struct cpu_id *id)
{
	switch (id->arm_implementer << 12 | id->model) {
	case 0x41d0c:
		return CORE_NEOVERSE_N1;
	case 0x41d40:
	case 0x41d49:
	case 0x41d4f:
	case 0x6dd49:
		return CORE_NEOVERSE_SVE;
	case 0x46001:
		return CORE_A64FX;
	default:
		return CORE_OTHER_ARM;
	}
}

enum core_design core_design_of(const struct cpu_id *id, const char *pmu)
{
	if (text_equal(id->vendor, "GenuineIntel"))
		return intel_design(id, pmu);
	if (text_equal(id->vendor, "AuthenticAMD"))
		return amd_design(id);
	return id->is_arm ? arm_design(id) : CORE_UNKNOWN;
}
