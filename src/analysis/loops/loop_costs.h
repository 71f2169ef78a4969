/* The part of loops_init() that goes through the samples. */
#pragma once

#include "analysis/loops/loops.h"

MUST_USE struct error *loop_costs_add(struct loops *loops, const struct profile *profile);
