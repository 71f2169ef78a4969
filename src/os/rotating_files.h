/* The files of a rotating recording in their folder: it names each, and deletes the oldest. It
 * deletes only what it has written itself, and only while that is as it was left. */
#pragma once

#include <sys/stat.h>

#include "base/containers/vec.h"
#include "os/job/job_output.h"

struct kept_file {
	char *path;
	struct stat status;
};

/* Set the first two fields, and zero the rest. One thread may open while another keeps. */
struct rotating_files {
	struct output_place place;
	uint64_t most_kept; // of the finished ones; 0 for all
	uint64_t opened_count;
	VEC(struct kept_file) kept; // the oldest first
};

void rotating_files_fini(struct rotating_files *files);

MUST_USE struct error *rotating_files_open_next(struct rotating_files *files,
						struct output_file *out);

/* For one that has been closed. */
MUST_USE struct error *rotating_files_keep(struct rotating_files *files, const char *path);
