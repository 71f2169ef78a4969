#include "os/job/process_job.h"

#include "os/procfs.h"

enum process_place process_job_find(uint32_t pid, struct launcher_job *out)
{
	SCOPED(buffer_fini) struct buffer text = {0};
	SCOPED(vec_fini) VEC(char *) variables = {0};
	if (!procfs_read(pid, "environ", &text) || !text.size)
		return PROCESS_PLACE_UNKNOWN;
	for (size_t at = 0; at < text.size; at += strlen(*vec_last(&variables)) + 1)
		if (!vec_push(&variables, (char *)text.data + at))
			return PROCESS_PLACE_UNKNOWN;
	if (!vec_push(&variables, NULL))
		return PROCESS_PLACE_UNKNOWN;
	return launcher_job_find(variables.items, out) ? PROCESS_IN_JOB : PROCESS_OUTSIDE_JOB;
}
