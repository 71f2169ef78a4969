/* The part of loops_init() that goes through the samples. */
#pragma once

#include "analysis/loops/loops.h"

/* `of_location` gives the loop that each location is a row of, or NO_INDEX. */
MUST_USE struct error *loop_costs_add(struct loops *loops, const struct profile *profile,
				      const uint32_t *of_location);
