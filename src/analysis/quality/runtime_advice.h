/* Tells from a profile which language runtime a program has, so that notes speak only of that. */
#pragma once

#include "profile/profile.h"

/* Of generated code. */
struct runtime_advice {
	const char *on_missing_names, *on_missing_lines, *on_cut_stacks;
	const char *on_late_names; // in a rotating recording, if it is other advice
};

/* For a module of kind PROFILE_MODULE_ANONYMOUS. Never NULL. */
const struct runtime_advice *runtime_of_code(const struct profile *profile, uint32_t module);

/* What the runtime calls the tasks that it takes off their threads while they wait, or NULL. */
const char *runtime_parked_tasks(const struct profile *profile);
