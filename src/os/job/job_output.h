/* Where one rank of a parallel job writes: a file of its own, in a folder that all ranks name
 * alike. No lock is taken, since the folder may be on a shared file system. */
#pragma once

#include "os/job/own_job.h"
#include "os/output_file.h"

/* Outside a parallel job, or if `job` is NULL, this is output_file_open. Inside one, `wanted` is
 * the folder, even without a slash; NULL names it after the job. */
MUST_USE struct error *job_output_open(struct output_file *file, const struct launcher_job *job,
				       const char *wanted, const char *program);

/* The length of the start of a file's path that `sonde report` should be given. */
size_t job_output_operand_length(const struct launcher_job *job, const char *path);

struct output_place {
	char *folder; // the caller's to free, after a failure too
	char stem[64];
	bool is_new; // we have chosen and made the folder
};

/* For a recording of several files: makes their folder, and says how their names begin. */
MUST_USE struct error *job_output_place(const struct launcher_job *job, const char *wanted,
					const char *program, struct output_place *out);
