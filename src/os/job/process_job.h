/* The place of a process in a parallel job. */
#pragma once

#include "os/job/launcher_job.h"

enum process_place {
	PROCESS_IN_JOB,
	PROCESS_OUTSIDE_JOB,
	PROCESS_PLACE_UNKNOWN, // it is gone, or in the middle of an exec
};

/* From the environment that it was started with. */
enum process_place process_job_find(uint32_t pid, struct launcher_job *out);
