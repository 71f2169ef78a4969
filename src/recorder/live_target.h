/* A running process as a target. It is only read about in /proc, and never stopped. */
#pragma once

#include "process/target.h"

/* Takes the present mappings of the target's pid, which may be a thread's, and the
 * perf map and jitdumps that the process has written. */
MUST_USE struct error *target_use_live_process(struct target *target);
