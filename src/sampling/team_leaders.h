/* Looks now and then at the leaders of OpenMP's teams, while their workers are busy. A leader that
 * sleeps at a barrier has no samples, and its stack is the only sign of who began the region. */
#pragma once

#include "sampling/sampler.h"

MUST_USE struct error *team_leader_sampler_new(const struct sampler_host *host,
					       struct sampler **out);
