/* Any file that we import, through loading and on into every export. */
#include <sys/mman.h>

#include "base/file.h"
#include "formats/callgrind.h"
#include "formats/dot.h"
#include "formats/gprof.h"
#include "formats/oprofile.h"
#include "formats/perf_script.h"
#include "formats/pprof.h"
#include "formats/speedscope.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(close) int fd = memfd_create("input", MFD_CLOEXEC);
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	error_free(file_write_all(fd, path, (struct bytes){data, size}));

	AUTO(loaded_free) struct loaded *loaded = NULL;
	struct load_request request = {(char *[]){path}, 1, &(struct filter){0}, .timeline = true};
	error_free(load_profiles(&request, &loaded));
	FILE *sink = loaded ? fopen("/dev/null", "we") : NULL;
	if (!sink)
		return 0;
	const struct view *view = loaded_view(loaded);
	error_free(callgrind_write(view, sink));
	error_free(dot_write(view, 0, sink));
	error_free(gprof_write(view, sink));
	error_free(oprofile_write(view, sink));
	error_free(pprof_write(view, sink));
	error_free(perf_script_write(loaded, sink));
	error_free(speedscope_write(loaded, sink));
	fclose(sink);
	return 0;
}
