#include "os/job/job_output.h"

#include <limits.h>
#include <sys/stat.h>

#include "base/text/text.h"

static struct error *make_folder(const char *path, const char *whose)
{
	TRY(output_file_make_folder(path));
	struct stat status;
	if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
		return error_new(ERROR_OTHER,
				 "%s is a file, and %s need a folder; name one with -o", path,
				 whose);
	return NULL;
}

static bool is_rank(const struct launcher_job *job)
{
	return job && own_job_is_parallel(job);
}

struct error *job_output_place(const struct launcher_job *job, const char *wanted,
			       const char *program, struct output_place *out)
{
	if (!is_rank(job)) {
		snprintf(out->stem, sizeof(out->stem), "%s", text_base_name(program));
		if (!wanted) {
			TRY(output_file_make_unused_folder(program, &out->folder));
			out->is_new = true;
			return NULL;
		}
	} else {
		// What a rank starts has its rank too, and may be recorded on its own.
		char host[HOST_NAME_MAX + 1] = "";
		gethostname(host, sizeof(host));
		snprintf(out->stem, sizeof(out->stem), "rank-%05u.%.*s.%d", job->rank,
			 (int)MIN(strcspn(host, "./"), 32), host, getpid());
	}
	// Not after the program, since the ranks of one job may run different ones.
	out->folder = wanted ? strdup(wanted) : text_format("sonde-%s", *job->id ? job->id : "job");
	return out->folder ? make_folder(out->folder, is_rank(job) ? "the ranks of a job"
								   : "the files of --rotate")
			   : error_no_memory();
}

struct error *job_output_open(struct output_file *file, const struct launcher_job *job,
			      const char *wanted, const char *program)
{
	if (!is_rank(job) || (wanted && text_equal(wanted, "/dev/null")))
		return output_file_open(file, wanted, program);
	struct output_place place = {0};
	struct error *err = job_output_place(job, wanted, program, &place)
				    ?: output_file_open_in_folder(file, place.folder, place.stem);
	free(place.folder);
	return err;
}

size_t job_output_operand_length(const struct launcher_job *job, const char *path)
{
	bool is_in_folder = own_job_is_parallel(job) && text_ends_with(path, ".sonde");
	return is_in_folder ? (size_t)(text_base_name(path) - path) : strlen(path);
}
