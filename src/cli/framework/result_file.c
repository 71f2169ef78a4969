#include "cli/framework/result_file.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/io/file.h"
#include "base/io/file_replace.h"
#include "base/io/input_guard.h"
#include "base/io/safe_open.h"
#include "base/progress.h"
#include "base/text/text.h"
#include "import/importers.h"
#include "profile/reader.h"

typedef struct error *filler(void *context, FILE *stream);

static bool is_special(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

bool result_file_is_stdout(const char *path)
{
	return !path || text_equal(path, "-");
}

struct error *result_file_check(const char *path)
{
	if (result_file_is_stdout(path))
		return NULL;
	SCOPED(file_unmap) struct bytes file = {0};
	if (!is_special(path))
		error_free(file_map(path, &file));
	input_guard_begin(path);
	bool is_program = file.size >= SELFMAG && memcmp(file.data, ELFMAG, SELFMAG) == 0;
	if (!file.size || !(is_program || profile_file_is(file) || perf_data_is(file)))
		return NULL;
	return error_new(ERROR_USAGE, "-o %s would replace a %s; choose another name", path,
			 is_program ? "program" : "recording");
}

struct destination {
	int fd;
	const char *name;
	struct error *failure;
};

/* stdio by itself would go on after a failure, which leaves a hole, and would forget its cause. */
static ssize_t write_block(void *cookie, const char *data, size_t size)
{
	struct destination *to = cookie;
	if (!to->failure)
		to->failure = file_write_all(to->fd, to->name,
					     (struct bytes){(const uint8_t *)data, size});
	return to->failure ? 0 : (ssize_t)size;
}

static struct error *write_descriptor(int fd, const char *name, filler *fill, void *context)
{
	struct destination to = {.fd = fd, .name = name};
	FILE *stream = fopencookie(&to, "w", (cookie_io_functions_t){.write = write_block});
	if (!stream)
		return error_no_memory();
	struct error *err = fill(context, stream);
	fclose(stream);
	error_keep_first(&to.failure, err);
	return to.failure;
}

/* A device or a pipe cannot be replaced. */
static struct error *write_special(const char *path, filler *fill, void *context)
{
	AUTO(close) int fd = safe_open(path, O_WRONLY | O_NOCTTY, 0);
	if (fd < 0)
		return error_system(errno, "writing %s", path);
	return write_descriptor(fd, path, fill, context);
}

struct error *result_file_write(const char *path, filler *fill, void *context)
{
	if (result_file_is_stdout(path)) {
		progress_post_writing();
		return write_descriptor(STDOUT_FILENO, "standard output", fill, context);
	}
	int stream_fd = file_redirected_stream(path);
	if (stream_fd >= 0)
		return write_descriptor(stream_fd, path, fill, context);
	if (is_special(path))
		return write_special(path, fill, context);
	SCOPED(file_replacement_fini) struct file_replacement replacement = {0};
	TRY(file_replacement_begin(&replacement, path));
	TRY(write_descriptor(replacement.fd, path, fill, context));
	TRY(input_guard_check());
	return file_replacement_commit(&replacement);
}
