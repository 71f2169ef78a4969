/* What a profiled process can put before the recorder: its lines of /proc/PID/stat, status and
 * maps, the marks among those mappings, and its environment. */
#include <assert.h>
#include <ctype.h>

#include "base/cleanup.h"
#include "entry.h"
#include "events/mark.h"
#include "os/job/launcher_job.h"
#include "os/procfs.h"
#include "process/address_space.h"
#include "recorder/mapped_file.h"

static void use_as_maps(char *text)
{
	SCOPED(address_space_fini) struct address_space space;
	address_space_init(&space);
	struct raw_map map;
	for (bool is_executable; procfs_next_map(&text, &map, &is_executable);) {
		enum profile_mark_kind kind;
		struct bytes name;
		char path[PATH_MAX];
		if (mark_parse(map.path, &kind, &name))
			assert(kind <= PROFILE_MARK_RESUME && name.size < strlen(map.path));
		assert(strlen(mapped_file_path(&map, path)) <= strlen(map.path));
		struct mapping mapping = {
			.start = map.start, .end = map.end, .bias = map.file_offset};
		error_free(address_space_map(&space, &mapping));
		assert(map.start >= map.end ||
		       address_space_find(&space, map.start)->bias == mapping.bias);
	}
	for (uint32_t i = 0; i < space.mappings.count; i++) {
		const struct mapping *mapping = &space.mappings.items[i];
		assert(mapping->start < mapping->end && (!i || mapping[-1].end <= mapping->start));
	}
}

static void use_as_environment(char *text)
{
	SCOPED(vec_fini) VEC(char *) variables = {0};
	do
		if (!vec_push(&variables, strsep(&text, "\n")))
			return;
	while (*vec_last(&variables));
	struct launcher_job job;
	if (!launcher_job_find(variables.items, &job))
		return;
	assert(job.rank != NO_INDEX && (!job.size || job.rank < job.size));
	for (const char *c = job.id; *c; c++)
		assert(isalnum((unsigned char)*c) || strchr("._-", *c));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(free) char *text = strndup((const char *)data, size);
	AUTO(free) char *again = strndup((const char *)data, size);
	if (!text || !again)
		return 0;
	struct procfs_stat stat;
	if (procfs_parse_stat(text, &stat))
		assert(strlen(stat.name) < size);
	procfs_status_number(text, "NSpid:", 10, 0);
	use_as_maps(text);
	use_as_environment(again);
	return 0;
}
