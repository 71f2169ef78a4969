/* What to record, and how. Everything pointed to outlives the recording. */
#pragma once

#include "events/event.h"
#include "os/job/own_job.h"
#include "os/procfs.h"
#include "symbols/settings/settings.h"

enum sampler_choice {
	SAMPLER_AUTO,
	SAMPLER_COPY,
	SAMPLER_PREEMPT,
	SAMPLER_STOP,
};

static const char *const sampler_names[] = {"auto", "copy", "preempt", "stop", NULL};

struct record_options {
	char *const *command; // or NULL
	pid_list pids;	      // to attach to
	bool is_whole_system; // or all of it that is in `cgroup`; a command only sets how long
	const char *cgroup;
	const char *output; // as for job_output_open
	enum sampler_choice sampler;
	const struct event_list *events; // NULL for cpu-clock
	uint64_t period_ns;		 // of a clock
	uint64_t event_period;		 // of other events; 0 to sample them as often as a clock
	uint64_t flush_ns;
	uint64_t delay_ns, duration_ns; // 0 for none
	uint64_t rotate_ns, kept_files; // 0 for one file, and for all
	/* If set, a rotating recording keeps no files. Each is lent to this, on any thread. */
	struct error *(*take_part)(void *context, int fd);
	void *part_context;
	bool wall, paused;
	bool memory;			// find the stacks that first touch it
	const struct launcher_job *job; // our own; NULL to act as if outside any
	const char *ranks;		// a list of those to keep; NULL for all
	const struct symbol_settings *symbols;
};

/* What the recording is of: "system", the command's first word, or the name of the first process,
 * which is then in *room. */
static inline const char *record_options_subject(const struct record_options *options,
						 struct procfs_stat *room)
{
	*room = (struct procfs_stat){0};
	if (options->is_whole_system || options->command)
		return options->is_whole_system ? "system" : options->command[0];
	if (options->pids.count)
		procfs_stat_of(options->pids.items[0], room);
	return room->name;
}
