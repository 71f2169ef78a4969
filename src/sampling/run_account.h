/* The facts of a recording as a whole: row 0 of the profile's runs. */
#pragma once

#include "os/launcher.h"
#include "recorder/recorder.h"
#include "sampling/options.h"

/* Adds the run and its event to an empty profile. */
MUST_USE struct error *run_account_begin(struct profile *profile,
					 const struct record_options *options);

/* Sets the time that was sampled against the kernel's own account. `counted_ns`
 * is what the samplers counted. `is_whole` says that they were on for all of the
 * launched program's life, and that it left no process behind; `is_polled`, that they had no
 * perf_event. */
MUST_USE struct error *run_account_close(struct profile *profile, struct recorder *recorder,
					 const struct launch *launch, uint64_t counted_ns,
					 bool is_whole, bool is_polled);
