/* How each design of core counts PAPI's presets, and the generic events that some kernels get
 * wrong. A core without a recipe lacks the preset: nothing close stands in for it. */
#pragma once

#include "events/core_design.h"

enum { RECIPE_MAX_TERMS = 5 };

struct recipe_term {
	uint64_t code;	      // of a raw event
	const char *listed;   // or its name in the PMU's folder, which has it only if the core does
	int32_t weight;	      // 0 ends the terms
	bool is_per_128_bits; // of SVE's vectors, so the weight is to be multiplied
};

struct recipe {
	const char *name;
	uint32_t designs;
	struct recipe_term terms[RECIPE_MAX_TERMS]; // none, if the core lacks the event
};

/* The first that fits, or NULL. `name` is in the usual letter case. */
const struct recipe *recipe_find(const char *name, enum core_design design);

/* Whether any design has one. */
bool recipe_exists(const char *name);
