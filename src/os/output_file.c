#include "os/output_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/safe_open.h"
#include "base/text.h"

enum { LONGEST_STEM = 64 };

/* Takes the path over. False with errno set. */
static bool open_path(struct output_file *file, char *path, bool may_replace)
{
	free(file->path);
	file->path = path;
	file->fd = path ? safe_open(path, O_WRONLY | O_CREAT | O_EXCL, 0666) : -1;
	file->is_new = file->fd >= 0;
	if (!path || file->is_new || errno != EEXIST || !may_replace)
		return file->is_new;
	int stream_fd = file_redirected_stream(path);
	file->is_stream = stream_fd >= 0;
	file->fd = file->is_stream ? fcntl(stream_fd, F_DUPFD_CLOEXEC, 0)
				   : safe_open(path, O_WRONLY | O_CREAT | O_NOCTTY, 0666);
	return file->fd >= 0;
}

/* The name is one that a shell takes as it is, and no command for an option. */
static bool open_unused_name(struct output_file *file, const char *folder, const char *program)
{
	char stem[LONGEST_STEM];
	snprintf(stem, sizeof(stem), "%s", text_base_name(program));
	for (char *c = stem; *c; c++)
		if (!isalnum((unsigned char)*c) && (c == stem || !strchr("+-.", *c)))
			*c = '_';
	const char *slash = *folder && !text_ends_with(folder, "/") ? "/" : "";
	bool opened = open_path(file, text_format("%s%s%s.sonde", folder, slash, stem), false);
	for (unsigned number = 2; !opened && errno == EEXIST; number++)
		opened = open_path(
			file, text_format("%s%s%s-%u.sonde", folder, slash, stem, number), false);
	return opened;
}

static struct error *refusal(const char *action, const char *path)
{
	int errnum = errno;
	return error_advise(error_system(errnum, "cannot %s %s", action, path), "%s",
			    safe_open_advice(errnum) ?: "name another place with -o");
}

struct error *output_file_make_folder(const char *path)
{
	return safe_mkdir(path, 0777) != 0 && errno != EEXIST ? refusal("create the folder", path)
							      : NULL;
}

struct error *output_file_open(struct output_file *file, const char *wanted, const char *program)
{
	*file = (struct output_file){.fd = -1};
	if (wanted && text_equal(wanted, "-"))
		return error_new(ERROR_USAGE,
				 "standard output is the program's; name a file with -o");
	if (wanted && text_ends_with(wanted, "/"))
		TRY(output_file_make_folder(wanted));
	struct stat status;
	bool is_folder = !wanted || (stat(wanted, &status) == 0 && S_ISDIR(status.st_mode));
	if (is_folder ? open_unused_name(file, wanted ?: "", program)
		      : open_path(file, strdup(wanted), true))
		return NULL;
	return file->path ? refusal("write", file->path) : error_no_memory();
}

struct error *output_file_open_stdout(struct output_file *file)
{
	*file = (struct output_file){
		.fd = -1, .is_stream = true, .path = strdup("standard output")};
	if (!file->path)
		return error_no_memory();
	file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	return file->fd < 0 ? refusal("write", file->path) : NULL;
}

struct error *output_file_begin(struct output_file *file)
{
	file->is_begun = true;
	// EINVAL is for a pipe or a device, which has no old contents.
	if (!file->is_new && !file->is_stream && ftruncate(file->fd, 0) != 0 && errno != EINVAL)
		return error_system(errno, "emptying %s", file->path);
	return NULL;
}

struct error *output_file_close(struct output_file *file)
{
	return close(TAKE_FD(file->fd)) != 0 ? error_system(errno, "writing %s", file->path) : NULL;
}

void output_file_fini(struct output_file *file)
{
	if (!file->path)
		return;
	if (file->is_new && !file->is_begun)
		unlink(file->path);
	close_at(&file->fd);
	free(file->path);
}
