/* Makes sure that the ranks in a folder belong to one job: two jobs added up would look like one
 * with twice the work, and hide its imbalance. */
#pragma once

#include "base/containers/id_map.h"
#include "load/input.h"

struct rank_file {
	const char *path;
	uint64_t recording; // tells one from another
};

/* Zeroed, it has seen no file. */
struct folder_check {
	const char *folder;
	const char *first_path;
	char *first_job;
	VEC(struct rank_file) files;
	struct id_map file_of_rank;
};

/* The files of a folder must come one after the other, with their own profiles. */
struct error *folder_check_add(struct folder_check *check, const struct input *input);
void folder_check_fini(struct folder_check *check);
