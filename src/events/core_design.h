/* The designs of core whose events we know. They are bits, so that a recipe can name several. */
#pragma once

#include "events/cpu_id.h"

enum core_design {
	CORE_UNKNOWN = 0,

	CORE_SANDY_BRIDGE = 1 << 0,
	CORE_IVY_BRIDGE = 1 << 1,
	CORE_HASWELL = 1 << 2,
	CORE_BROADWELL = 1 << 3,
	CORE_SKYLAKE = 1 << 4,
	CORE_SKYLAKE_X = 1 << 5,       // and Cascade Lake
	CORE_ICE_LAKE = 1 << 6,	       // to Rocket Lake
	CORE_SAPPHIRE_RAPIDS = 1 << 7, // to Granite Rapids
	CORE_ALDER_LAKE = 1 << 8,      // the P-cores, to Meteor Lake
	CORE_LION_COVE = 1 << 9,       // those of Lunar Lake and Arrow Lake
	CORE_GRACEMONT = 1 << 10,      // the E-cores of Alder Lake and Raptor Lake
	CORE_CRESTMONT = 1 << 11,      // those of Meteor Lake, of which some have no level 3 cache
	CORE_SKYMONT = 1 << 12,	       // those of Lunar Lake and Arrow Lake
	CORE_SIERRA_FOREST = 1 << 13,
	CORE_KNIGHTS_LANDING = 1 << 14,

	CORE_ZEN_1 = 1 << 15,
	CORE_ZEN_2 = 1 << 16,
	CORE_ZEN_3 = 1 << 17,
	CORE_ZEN_4 = 1 << 18,
	CORE_ZEN_5 = 1 << 19,
	CORE_ANY_ZEN = CORE_ZEN_1 | CORE_ZEN_2 | CORE_ZEN_3 | CORE_ZEN_4 | CORE_ZEN_5,

	CORE_NEOVERSE_N1 = 1 << 20,
	CORE_NEOVERSE_SVE = 1 << 21, // V1, N2 and V2
	CORE_A64FX = 1 << 22,
	CORE_OTHER_ARM = 1 << 23,
};

/* `pmu` is the kernel's name for the core's counters, by which a hybrid Intel processor's differ.
 */
enum core_design core_design_of(const struct cpu_id *id, const char *pmu);
