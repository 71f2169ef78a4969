/* What DW_AT_producer says of how a unit was built. */
#pragma once

#include "base/optimisation.h"

/* Only GCC's compilers list their options there. Accepts NULL. */
enum optimisation producer_optimisation(const char *producer);
