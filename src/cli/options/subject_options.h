/* What `record` and `top` sample, and how: the options that they share. */
#pragma once

#include "cli/framework/command.h"
#include "sampling/options.h"
#include "symbols/settings/sources.h"

struct subject_settings {
	text_list events, pids;
	const char *cgroup;
	double frequency;
	uint64_t period;
	enum sampler_choice sampler;
	bool all, wall;
};

extern const struct option_spec subject_option_specs[];

/* The options, and what they point to. It must not move. */
struct record_plan {
	struct record_options options;
	struct event_list events;
	struct symbol_sources sources;
};

/* Of a zeroed plan, in two steps: the first only checks and translates. */
MUST_USE struct error *record_plan_init(struct record_plan *plan,
					const struct subject_settings *settings,
					const struct invocation *invocation,
					const char *command_name);
MUST_USE struct error *record_plan_load(struct record_plan *plan,
					const struct subject_settings *settings);
void record_plan_fini(struct record_plan *plan);
