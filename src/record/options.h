/* What to record, and how. Everything pointed to outlives the recording. */
#pragma once

#include "record/procfs.h"
#include "symbols/settings.h"

enum sampler_choice {
	SAMPLER_AUTO,
	SAMPLER_COPY,
	SAMPLER_STOP,
};

static const char *const sampler_names[] = {"auto", "copy", "stop", NULL};

struct record_options {
	char *const *command; // or NULL, to attach to
	pid_list pids;
	const char *output; // as for output_file_open
	enum sampler_choice sampler;
	uint64_t period_ns, flush_ns;
	uint64_t delay_ns, duration_ns; // 0 for none
	bool wall, paused;
	const struct symbol_settings *symbols;
};
