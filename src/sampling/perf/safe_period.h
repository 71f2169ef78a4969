/* Keeps a high rate from starving the program. Inherited events cannot be
 * slowed down later, so what a sample costs is measured before the start. */
#pragma once

#include <stdint.h>

/* `wanted_ns`, or the shortest period that the kernel allows and at which
 * sampling takes less than half of the program's time. */
uint64_t safe_period(uint64_t wanted_ns);
