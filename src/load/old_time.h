/* The first release stored the time without a stack as one sum for a run. This makes samples of
 * it, at the run's end, so that it is a row like any other. */
#pragma once

#include "profile/reader.h"

typedef VEC(struct profile_sample) sample_list;

/* Adds to the profile the rows that the samples need. */
struct error *old_time_convert(struct profile *profile, sample_list *out);
