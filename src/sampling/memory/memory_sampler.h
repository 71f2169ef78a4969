/* Follows the resident size of every process, and under `record --memory` who touched it.
 *
 * It reads /proc, often while a size changes and seldom while it does not. The kernel keeps each
 * process's peak, so none is missed between two looks; after the last, only the launched program's
 * exit tells of one. */
#pragma once

#include "sampling/sampler.h"

MUST_USE struct error *memory_sampler_new(const struct sampler_host *host, struct sampler **out);
