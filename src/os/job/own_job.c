#include "os/job/own_job.h"

#include <inttypes.h>

#include "base/containers/hash.h"
#include "base/io/file.h"
#include "base/text/number_list.h"
#include "base/text/text.h"
#include "os/procfs.h"
#include "os/sysfs.h"

enum { MOST_ANCESTORS = 8, LONGEST_COMMAND = 1 << 16 };

/* Hydra, the launcher of MPICH, names no job. But its proxy on every node is told where mpiexec
 * listens, which no other job can share while this one runs. */
static bool name_after_proxy(uint32_t pid, struct launcher_job *job)
{
	static const char option[] = "\0--control-port";
	char path[32];
	snprintf(path, sizeof(path), "/proc/%u/cmdline", pid);
	SCOPED(buffer_fini) struct buffer words = {0};
	AUTO(error_free) struct error *err = file_read(path, LONGEST_COMMAND, &words);
	const char *text = err ? NULL : buffer_text(&words);
	const char *found = text ? memmem(text, words.size, option, sizeof(option)) : NULL;
	if (!found)
		return false;
	const char *address = found + sizeof(option);
	snprintf(job->id, sizeof(job->id), "%08" PRIx32, (uint32_t)hash_text(address));
	return true;
}

struct launcher_job own_job_find(void)
{
	struct launcher_job job;
	if (!environ || !launcher_job_find(environ, &job))
		return (struct launcher_job){.rank = NO_INDEX, .local_rank = NO_INDEX};
	if (!(getenv("PMI_RANK") || getenv("PMI_ID")) || getenv("SONDE_JOB_VARIABLE"))
		return job;
	uint32_t pid = getppid();
	struct procfs_stat stat;
	for (int i = 0; i < MOST_ANCESTORS && pid > 1 && !name_after_proxy(pid, &job); i++)
		pid = procfs_stat_of(pid, &stat) ? stat.parent_pid : 0;
	return job;
}

bool own_job_is_first(const struct launcher_job *job, const char *ranks)
{
	for (uint32_t lower = 0; job->rank != NO_INDEX && lower < job->rank; lower++)
		if (!ranks || number_list_has(ranks, lower))
			return false;
	return true;
}

uint32_t own_job_local_size(const struct launcher_job *job)
{
	// Slurm's reads like "16(x3),15", with the fullest nodes first.
	static const char *const variables[] = {
		"OMPI_COMM_WORLD_LOCAL_SIZE",
		"MV2_COMM_WORLD_LOCAL_SIZE",
		"MPI_LOCALNRANKS",
		"PALS_LOCAL_SIZE",
		"SLURM_STEP_TASKS_PER_NODE",
	};
	if (job->rank == NO_INDEX)
		return 1;
	for (size_t i = 0; i < COUNT_OF(variables); i++) {
		uint64_t size = sysfs_amount(getenv(variables[i]) ?: "");
		if (size && size < NO_INDEX)
			return size;
	}
	return MAX(MIN(job->size ?: NO_INDEX, sysconf(_SC_NPROCESSORS_ONLN)), 1);
}
