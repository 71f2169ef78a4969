/* Notes on the recordings that a profile lacks, or holds only in part. They are worked out for each
 * view and never stored, since a part of a job may yet be merged with the rest. */
#pragma once

#include "profile/profile.h"

struct killed_run {
	uint64_t end;	       // in Unix nanoseconds
	uint32_t signal, rank; // the latter may be NO_INDEX
};

typedef VEC(struct killed_run) killed_runs;

/* The runs that a signal ended, with the one that began the job's end first. `out` must be
 * zeroed. */
struct error *job_find_killed(const struct profile *profile, killed_runs *out);

/* Names the ranks that are unfinished, were killed, are there twice or, in a whole job, are
 * missing. */
struct error *job_add_notes(struct profile *profile, bool is_whole_job);

/* Why the profile's amounts are not those of one whole run, from those notes and from a crash.
 * *out is for the caller to free, and NULL if they are. */
struct error *job_why_incomplete(const struct profile *profile, char **out);
