/* Blocked time, for --wall. No thread is stopped or woken.
 *
 * Events say when a thread blocks and runs again. At the first tick within a
 * wait, its stack is read from outside, and it counts only if the thread has not
 * run meanwhile. After that the wait costs nothing until it ends. A wait that
 * is shorter than a period is caught only by chance, and then weighs a period. */
#pragma once

#include "sampling/sampler.h"

MUST_USE struct error *blocked_sampler_new(const struct sampler_host *host, struct sampler **out);
