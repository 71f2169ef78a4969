#include "os/job/launcher_job.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text/text.h"
#include "os/procfs.h"

struct launcher {
	const char *rank, *size, *local_rank;
};

/* Slurm is last: under another launcher inside an allocation, its variables describe the batch
 * shell or a daemon. */
static const struct launcher launchers[] = {
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
	{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK"},
	{"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
	{"PMI_ID", NULL, "MPI_LOCALRANKID"}, // Hydra's with -pmi-port
	{"PALS_RANKID", NULL, "PALS_LOCAL_RANKID"},
	{"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID"},
	{"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", "JSM_NAMESPACE_LOCAL_RANK"},
	{.rank = "ALPS_APP_PE"},
	{.rank = "MP_CHILD", .size = "MP_PROCS"},
	{.rank = "PMIX_RANK"},
};
static const struct launcher slurm = {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"};

static const char *const job_variables[] = {
	"I_MPI_HYDRA_UUID", "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
	"PALS_APID",	    "FLUX_JOB_ID",    "ALPS_APP_ID",
};

static const char *find_text(char *const *environment, const char *name)
{
	size_t length = name ? strlen(name) : 0;
	for (; length && *environment; environment++)
		if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
			return (*environment)[length + 1] ? *environment + length + 1 : NULL;
	return NULL;
}

/* NO_INDEX if it is not set, or no number. */
static uint32_t find_number(char *const *environment, const char *name)
{
	const char *text = find_text(environment, name);
	if (!text || !isdigit((unsigned char)*text))
		return NO_INDEX;
	char *end;
	unsigned long long number = strtoull(text, &end, 10);
	return *end || number > INT32_MAX ? NO_INDEX : number;
}

static bool read_place(char *const *environment, const struct launcher *launcher,
		       struct launcher_job *job)
{
	uint32_t size = find_number(environment, launcher->size);
	*job = (struct launcher_job){.rank = find_number(environment, launcher->rank),
				     .size = 0,
				     .local_rank = find_number(environment, launcher->local_rank)};
	if (size != NO_INDEX && size > job->rank)
		job->size = size;
	return job->rank != NO_INDEX;
}

/* A batch script has SLURM_PROCID too, but is no rank. Only srun makes steps with numbers. */
static bool read_slurm_place(char *const *environment, struct launcher_job *job)
{
	bool is_batch_script = find_text(environment, "SLURM_JOB_ID") &&
			       find_text(environment, "SLURM_NODEID") &&
			       find_number(environment, "SLURM_STEP_ID") == NO_INDEX;
	return read_place(environment, &slurm, job) && !is_batch_script;
}

/* `srun -n 16 --pty bash` leaves one shell, in task 0. The steps that are started from it inherit
 * SLURM_PTY_PORT, but their tasks have no terminal. */
static bool is_under_slurm_shell(char *const *environment)
{
	if (!find_text(environment, "SLURM_PTY_PORT") || find_number(environment, slurm.rank) != 0)
		return false;
	uint32_t pid = find_number(environment, "SLURM_TASK_PID");
	struct procfs_stat task;
	return pid == NO_INDEX || (procfs_stat_of(pid, &task) && task.has_terminal &&
				   text_ends_with(task.name, "sh") && !strchr(task.name, '.'));
}

/* srun speaks PMI or PMIx too. Other launchers of those give a local rank, or a namespace of their
 * own. */
static bool is_told_by_srun(char *const *environment, const struct launcher_job *job)
{
	return job->local_rank == NO_INDEX &&
	       (find_text(environment, "PMI_JOBID") ||
		text_starts_with(find_text(environment, "PMIX_NAMESPACE") ?: "", "slurm."));
}

static void read_id(char *const *environment, struct launcher_job *job)
{
	const char *id = find_text(environment, find_text(environment, "SONDE_JOB_VARIABLE"));
	for (size_t i = 0; !id && i < COUNT_OF(job_variables); i++)
		id = find_text(environment, job_variables[i]);
	const char *step = id ? NULL : find_text(environment, "SLURM_STEP_ID");
	snprintf(job->id, sizeof(job->id), "%s%s%s", id ?: find_text(environment, "SLURM_JOB_ID") ?: "",
		 step ? "." : "", step ?: "");
	for (char *at = job->id; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("._-", *at))
			*at = '_';
}

bool launcher_job_find(char *const *environment, struct launcher_job *out)
{
	struct launcher named = {.rank = find_text(environment, "SONDE_RANK_VARIABLE"),
				 .size = find_text(environment, "SONDE_SIZE_VARIABLE")};
	bool is_named = read_place(environment, &named, out), found = is_named;
	for (size_t i = 0; !found && i < COUNT_OF(launchers); i++)
		found = read_place(environment, &launchers[i], out);
	// srun with PMIx gives the rank twice, but the size only in Slurm's words. Under Hydra,
	// Slurm's tasks are its proxies.
	bool lacks_size = found && !out->size && !find_text(environment, "PMI_ID");
	struct launcher_job step;
	if (is_under_slurm_shell(environment)) {
		found = is_named || (found && !is_told_by_srun(environment, out));
	} else if (read_slurm_place(environment, &step) &&
		   (!found || (lacks_size && step.rank == out->rank))) {
		*out = step;
		found = true;
	}
	if (found)
		read_id(environment, out);
	return found;
}
