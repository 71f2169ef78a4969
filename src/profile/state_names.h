/* How views and exports show each state of a thread: as a frame in a module of its own. */
#pragma once

#include "profile/rows.h"

/* Without their brackets. A system call is added to the name, as in "[blocked: read]". */
static const struct {
	const char *name, *module;
} profile_state_names[PROFILE_STATE_COUNT] = {
	[PROFILE_STATE_BLOCKED] = {"blocked", "[blocked]"},
	[PROFILE_STATE_SYSTEM] = {"system", "[system]"},
	[PROFILE_STATE_KERNEL] = {"kernel: caller unknown", "[system]"},
	[PROFILE_STATE_NOT_SAMPLED] = {"not sampled", "[not sampled]"},
	[PROFILE_STATE_RUNNABLE] = {"waiting for a CPU", "[runnable]"},
};
