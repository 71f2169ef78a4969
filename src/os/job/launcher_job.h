/* This process's place in a parallel job, as its launcher (mpirun, srun and the like) tells it in
 * the environment. No MPI library is involved. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

enum { JOB_ID_SIZE = 96 };

struct launcher_job {
	uint32_t rank;
	uint32_t size;	      // 0 if unknown
	uint32_t local_rank;  // on this node; NO_INDEX if unknown
	char id[JOB_ID_SIZE]; // the same in all ranks, and fit for a file name; "" if unknown
};

/* `environment` is as `environ` is, and may be another process's. False outside a job.
 * SONDE_RANK_VARIABLE, SONDE_SIZE_VARIABLE and SONDE_JOB_VARIABLE in it name the variables of a
 * launcher that we do not know. */
bool launcher_job_find(char *const *environment, struct launcher_job *out);
