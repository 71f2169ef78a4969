/* This process as a rank of a parallel job. Ranks never talk to each other: each works out the same
 * answers from what its launcher tells it. */
#pragma once

#include "os/job/launcher_job.h"

/* The key of the fact that lists the ranks that were to be recorded, if not all were. */
#define FACT_RECORDED_RANKS "recorded_ranks"

/* The key of the fact that a file was merged from a folder, and so stands for a whole job. */
#define FACT_WHOLE_JOB "whole_job"

/* Outside a job the rank is NO_INDEX. Where the launcher gives no id, one is made up if all ranks
 * can agree on it. */
struct launcher_job own_job_find(void);

/* Whether there are other ranks, as far as is known. */
static inline bool own_job_is_parallel(const struct launcher_job *job)
{
	return job->rank != NO_INDEX && job->size != 1;
}

/* Whether no lower rank is among `ranks`, a valid list or NULL for all. That one speaks for all. */
bool own_job_is_first(const struct launcher_job *job, const char *ranks);

/* How many ranks share this node, or else how many may; at least 1. */
uint32_t own_job_local_size(const struct launcher_job *job);
