#include "os/rotating_files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/log.h"

void rotating_files_fini(struct rotating_files *files)
{
	vec_each(file, &files->kept)
		free(file->path);
	vec_fini(&files->kept);
	// It goes only if it is empty, as when the program could not be started.
	if (files->place.is_new)
		rmdir(files->place.folder);
	free(files->place.folder);
}

struct error *rotating_files_open_next(struct rotating_files *files, struct output_file *out)
{
	// The number comes first, since the calendar can go back.
	char moment[24], stem[sizeof(files->place.stem) + 48];
	strftime(moment, sizeof(moment), "%Y%m%d-%H%M%S",
		 localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
	snprintf(stem, sizeof(stem), "%s.%06" PRIu64 ".%s", files->place.stem,
		 ++files->opened_count, moment);
	TRY(output_file_make_folder(files->place.folder));
	return output_file_open_in_folder(out, files->place.folder, stem);
}

static void delete_if_unchanged(const struct kept_file *file)
{
	struct stat now;
	if (lstat(file->path, &now) != 0 || now.st_dev != file->status.st_dev ||
	    now.st_ino != file->status.st_ino || now.st_size != file->status.st_size ||
	    memcmp(&now.st_mtim, &file->status.st_mtim, sizeof(now.st_mtim)) != 0)
		return;
	if (unlink(file->path) != 0)
		log_at(LOG_NOTICE, "cannot delete %s: %s", file->path, strerror(errno));
}

struct error *rotating_files_keep(struct rotating_files *files, const char *path)
{
	struct kept_file file = {0};
	if (!files->most_kept || lstat(path, &file.status) != 0)
		return NULL;
	if (!vec_reserve(&files->kept, 1) || !(file.path = strdup(path)))
		return error_no_memory();
	struct kept_file *kept = files->kept.items;
	kept[files->kept.count++] = file;
	if (files->kept.count > files->most_kept) {
		delete_if_unchanged(kept);
		free(kept->path);
		memmove(kept, kept + 1, --files->kept.count * sizeof(*kept));
	}
	return NULL;
}
