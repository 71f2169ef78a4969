#include "cli/output_file.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/file_replace.h"
#include "profile/reader.h"

struct error *output_file_check(const char *path)
{
	SCOPED(file_unmap) struct bytes file = {0};
	error_free(file_map(path, &file));
	if (!file.size || !profile_file_is(file))
		return NULL;
	return error_new(ERROR_USAGE, "-o %s would replace a recording; choose another name", path);
}

struct error *output_file_write(const char *path,
				struct error *(*fill)(void *context, FILE *stream), void *context)
{
	SCOPED(file_replacement_fini) struct file_replacement replacement = {0};
	struct stat status;
	bool is_device = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
	if (!is_device)
		TRY(file_replacement_begin(&replacement, path));
	FILE *stream = is_device ? fopen(path, "we") : fdopen(dup(replacement.fd), "w");
	if (!stream)
		return error_system(errno, "writing %s", path);
	struct error *err = fill(context, stream);
	bool failed = ferror(stream);
	if ((fclose(stream) != 0 || failed) && !err)
		return error_system(errno, "writing %s", path);
	return err || is_device ? err : file_replacement_commit(&replacement);
}
