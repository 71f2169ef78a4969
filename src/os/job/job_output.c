#include "os/job/job_output.h"

#include <limits.h>
#include <sys/stat.h>

#include "base/text/text.h"

static struct error *make_folder(const char *path)
{
	TRY(output_file_make_folder(path));
	struct stat status;
	if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
		return error_new(
			ERROR_OTHER,
			"%s is a file, and the ranks of a job need a folder; name one with -o",
			path);
	return NULL;
}

struct error *job_output_open(struct output_file *file, const struct launcher_job *job,
			      const char *wanted, const char *program)
{
	if (!job || !own_job_is_parallel(job) || (wanted && text_equal(wanted, "/dev/null")))
		return output_file_open(file, wanted, program);
	// Not after the program, since the ranks of one job may run different ones.
	AUTO(free)
	char *folder =
		wanted ? strdup(wanted) : text_format("sonde-%s", *job->id ? job->id : "job");
	if (!folder)
		return error_no_memory();
	TRY(make_folder(folder));
	// What a rank starts has its rank too, and may be recorded on its own.
	char host[HOST_NAME_MAX + 1] = "", stem[PATH_MAX];
	gethostname(host, sizeof(host));
	snprintf(stem, sizeof(stem), "rank-%05u.%.*s.%d", job->rank,
		 (int)MIN(strcspn(host, "./"), 32), host, getpid());
	return output_file_open_in_folder(file, folder, stem);
}

size_t job_output_operand_length(const struct launcher_job *job, const char *path)
{
	bool is_in_folder = own_job_is_parallel(job) && text_ends_with(path, ".sonde");
	return is_in_folder ? (size_t)(text_base_name(path) - path) : strlen(path);
}
