/* A library that is slow to load: each copy of it spends LOAD_SECONDS / 80 in its constructor. */
#include <stdlib.h>

#include "spin.h"

__attribute__((constructor)) NOINLINE static void prepare_library(void)
{
	SPIN(strtod(getenv("LOAD_SECONDS") ?: "2", NULL) / 80);
}
