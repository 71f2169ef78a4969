#include "load/later_perf_map.h"

#include <limits.h>

#include "base/clock.h"
#include "base/text/text.h"
#include "os/procfs.h"
#include "recorder/perf_map_folders.h"

static bool is_this_host(const char *name)
{
	char host[HOST_NAME_MAX + 1] = "";
	return gethostname(host, sizeof(host)) == 0 && text_equal(host, name);
}

/* A process that was alive at a moment of the recording, and is alive now, has had its pid all
 * along. The margin is for the calendar, which may have been adjusted since. */
static bool began_in_time(const struct profile *profile, const struct profile_process *process)
{
	struct procfs_stat stat;
	if (process->run >= profile->runs.count || !procfs_stat_of(process->pid, &stat))
		return false;
	const struct profile_run *run = &profile->runs.items[process->run];
	uint64_t began = clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME) + stat.start_ns;
	uint64_t seen = run->start_unix_ns + clock_excess(process->start_time, run->start_time);
	return began <= seen + NS_PER_SECOND;
}

/* This tells the process from itself after an exec, and from its namesake in another container. */
static bool has_recorded_code(const struct profile *profile, uint32_t module, uint32_t pid)
{
	SCOPED(buffer_fini) struct buffer maps = {0};
	if (!procfs_read(pid, "maps", &maps))
		return false;
	struct raw_map map;
	bool is_executable;
	for (char *text = (char *)maps.data; procfs_next_map(&text, &map, &is_executable);)
		vec_each(mapping, &profile->mappings)
			if (is_executable && mapping->module == module &&
			    mapping->start == map.start)
				return true;
	return false;
}

int later_perf_map_open(const struct profile *profile, uint32_t module)
{
	const struct profile_process *process =
		&profile->processes.items[profile->modules.items[module].process];
	if (!is_this_host(profile_text(profile, process->host)) ||
	    !began_in_time(profile, process) || !has_recorded_code(profile, module, process->pid))
		return -1;
	SCOPED(perf_map_folders_fini) struct perf_map_folders folders = {0};
	AUTO(error_free)
	struct error *err = perf_map_folders_add(&folders, 0, process->pid, NO_INDEX);
	return err ? -1 : perf_map_folders_open(&folders, 0);
}
