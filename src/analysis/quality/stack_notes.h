/* The notes on cut stacks, and on code without names or lines. */
#pragma once

#include "analysis/quality/quality.h"

/* Adds those of the running or the blocked samples, with their shares and marks. */
MUST_USE struct error *stack_notes_add(struct quality *quality, const struct profile *profile,
				       bool is_of_blocked);
