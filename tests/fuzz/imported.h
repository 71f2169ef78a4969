/* What the entries of the imports share: a file goes through loading and on into every export. */
#pragma once

#include <sys/mman.h>

#include "base/io/file.h"
#include "export/callgrind.h"
#include "export/dot.h"
#include "export/firefox.h"
#include "export/folded.h"
#include "export/gprof.h"
#include "export/oprofile.h"
#include "export/perf_script.h"
#include "export/pprof.h"
#include "export/speedscope.h"
#include "perfsuite/export.h"

/* A disk that is soon full, since a few samples can stand for millions of rows. */
static inline FILE *open_small_disk(void)
{
	static char room[64 << 10];
	return fmemopen(room, sizeof(room), "w");
}

#define EXPORT(write, ...)                                    \
	do {                                                  \
		FILE *disk = open_small_disk();               \
		if (disk) {                                   \
			error_free(write(__VA_ARGS__, disk)); \
			fclose(disk);                         \
		}                                             \
	} while (0)

static inline void import_and_export(struct bytes file)
{
	AUTO(close) int fd = memfd_create("input", MFD_CLOEXEC);
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	error_free(file_write_all(fd, path, file));

	AUTO(loaded_free) struct loaded *loaded = NULL;
	struct filter everything = {0};
	struct load_request request = {.operands = (char *[]){path},
				       .operand_count = 1,
				       .filter = &everything,
				       .timeline = true};
	error_free(load_profiles(&request, &loaded));
	if (!loaded)
		return;
	const struct view *view = loaded_view(loaded);
	EXPORT(callgrind_write, view);
	EXPORT(dot_write, view, 0);
	EXPORT(folded_write, view);
	EXPORT(gprof_write, view);
	EXPORT(oprofile_write, view);
	EXPORT(perfsuite_export, view);
	EXPORT(pprof_write, view);
	EXPORT(firefox_write, loaded);
	EXPORT(perf_script_write, loaded);
	EXPORT(speedscope_write, loaded);
}
