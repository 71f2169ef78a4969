/* Whether this user may use each way of sampling here. An error says why not,
 * and which setting would allow it. We never change a setting ourselves. */
#pragma once

#include <stdint.h>

#include "os/process_access.h"

/* perf_event, which `copy` needs and which gives `stop` its precise trigger. */
MUST_USE struct error *sampler_support_copy(void);

/* Whether that trigger's signal can be told from a real one. */
MUST_USE struct error *sampler_support_trigger(void);

/* ptrace, which `stop` needs: of our own children or, if `pid` is not 0, of that process. */
MUST_USE struct error *sampler_support_stop(uint32_t pid);

/* What `stop` needs where there is no perf_event. */
MUST_USE struct error *sampler_support_polling(uint32_t pid);

/* Reading the memory of such a process, which --wall needs. */
MUST_USE struct error *sampler_support_wall(uint32_t pid);
