/* Whether a running process is there for us to follow. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Adds what to do to a system's error in following a process. Takes it over. */
MUST_USE struct error *process_access_explain(struct error *err);

/* Whether the id is that of a running process. */
MUST_USE struct error *process_access_check_exists(uint32_t pid);

/* Whether it is also ours to look into at all. */
MUST_USE struct error *process_access_check(uint32_t pid);

/* For a system call on that process that failed with `errnum`. */
MUST_USE struct error *process_access_refusal(int errnum, uint32_t pid);
