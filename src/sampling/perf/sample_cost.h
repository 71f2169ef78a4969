/* What a sample costs on this machine, as measured on the calling thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Keeps a high rate from starving the program, since inherited events cannot be slowed down later.
 * Gives `wanted_ns`, or the shortest period that the kernel allows and at which sampling takes less
 * than half of the program's time. */
uint64_t sample_cost_safe_period(uint64_t wanted_ns, bool preempts);
