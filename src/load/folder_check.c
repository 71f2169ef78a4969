#include "load/folder_check.h"

#include "base/text/text.h"

#define ADVICE "move one away, or name the files to add up"

void folder_check_fini(struct folder_check *check)
{
	free(check->first_job);
	vec_fini(&check->files);
	id_map_fini(&check->file_of_rank);
	*check = (struct folder_check){0};
}

static struct error *check_job(struct folder_check *check, const struct input *input,
			       const char *job)
{
	if (!check->first_path) {
		check->first_path = input->path;
		check->first_job = strdup(job);
		return check->first_job ? NULL : error_no_memory();
	}
	if (text_equal(job, check->first_job))
		return NULL;
	return error_new(ERROR_OTHER, "%s holds two runs: %s (%s) and %s (%s); " ADVICE,
			 check->folder,
			 *check->first_job ? check->first_job : "one without a job id",
			 check->first_path, *job ? job : "one without a job id", input->path);
}

/* Some launchers give no job id, and others use one again. */
static struct error *check_rank(struct folder_check *check, uint32_t rank, struct rank_file file)
{
	uint32_t known = id_map_get(&check->file_of_rank, rank);
	if (known == NO_INDEX)
		return id_map_set(&check->file_of_rank, rank, check->files.count) &&
				       vec_push(&check->files, file)
			       ? NULL
			       : error_no_memory();
	if (check->files.items[known].recording == file.recording)
		return NULL;
	return error_new(ERROR_OTHER, "%s holds two runs: %s and %s are both of rank %u; " ADVICE,
			 check->folder, check->files.items[known].path, file.path, rank);
}

struct error *folder_check_add(struct folder_check *check, const struct input *input)
{
	if (input->folder != check->folder) {
		folder_check_fini(check);
		check->folder = input->folder;
	}
	const struct profile *profile = input->profile;
	// A file that is damaged, or was cut before its first process, may not say what its job is.
	if (!input->folder || !profile->processes.count ||
	    (input->reader && profile_reader_damage(input->reader).size))
		return NULL;
	const struct profile_process *process = &profile->processes.items[0];
	const struct profile_run *run = &profile->runs.items[process->run];
	TRY(check_job(check, input, profile_text(profile, run->job)));
	if (process->rank == NO_INDEX)
		return NULL;
	return check_rank(check, process->rank,
			  (struct rank_file){input->path, run->rotation_id ?: run->start_unix_ns});
}
