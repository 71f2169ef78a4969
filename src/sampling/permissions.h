/* Whether this user may use each way of sampling here. An error says why not,
 * and which setting would allow it. We never change a setting ourselves. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "os/process_access.h"
#include "sampling/options.h"

/* A CPU whose registers we know, which all the others need too. */
MUST_USE struct error *permission_for_recording(void);

/* perf_event, which `copy` needs. */
MUST_USE struct error *permission_for_copy(void);

/* Reading the memory of our own children or, if `pid` is not 0, of that process. `preempt` needs
 * this and perf_event. */
MUST_USE struct error *permission_for_memory(uint32_t pid);

/* Tracing such a process. */
MUST_USE struct error *permission_for_stop(uint32_t pid);

/* All that `stop` needs. */
MUST_USE struct error *permission_for_polling(uint32_t pid);

/* Whether Yama lets only a process's ancestors trace it. */
bool permission_needs_ancestor(void);

/* What --wall needs. */
MUST_USE struct error *permission_for_wall(uint32_t pid);

/* For perf_event on whole CPUs. */
MUST_USE struct error *permission_for_whole_system(void);

/* Keeps a profile from other users if it tells what the kernel hides from them: its own addresses,
 * or those of a process that runs on. */
mode_t permission_umask(const struct record_options *options);
