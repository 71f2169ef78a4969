/* For each foreign format, a test of a file's content and its reader. docs/imports.md says what
 * each keeps. A reader uses all that it can, and fails only if that is nothing. */
#pragma once

#include "import/conversion.h"

bool perf_data_is(struct bytes file);
struct error *perf_data_import(struct import *import);

bool pprof_is(struct bytes file);
struct error *pprof_import(struct import *import);

bool perf_script_is(struct bytes file);
struct error *perf_script_import(struct import *import);

bool folded_is(struct bytes file);
struct error *folded_import(struct import *import);
