/* The facts of a recording as a whole: row 0 of the profile's runs. */
#pragma once

#include "sampling/sampler.h"

/* Adds the run and its event to an empty profile. */
MUST_USE struct error *run_totals_begin(struct profile *profile,
					const struct record_options *options);

/* After a flush: checks the recorded time against the kernel's count, and adds what it lacks.
 * `is_whole` says that the samplers were on for all of the launched program's life, and that it
 * left no process behind. */
MUST_USE struct error *run_totals_finish(struct profile *profile, struct recorder *recorder,
					 const struct launch *launch, struct sampled_time time,
					 bool is_whole);

/* Describes the next part of a rotating recording, in an empty profile: it begins where the last
 * ends, and has that one's first so many notes. */
MUST_USE struct error *run_totals_continue(struct profile *next, const struct profile *last,
					   uint32_t note_count);
