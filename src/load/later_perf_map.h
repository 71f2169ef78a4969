/* A perf map that was written after the recording, as `jcmd PID Compiler.perfmap` does.
 *
 * Its name holds only a pid, which the kernel gives out again, so it is read only while the very
 * process that was recorded still runs. */
#pragma once

#include "profile/profile.h"

/* A descriptor for the map of a module of generated code, or -1. */
int later_perf_map_open(const struct profile *profile, uint32_t module);
