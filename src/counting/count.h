/* Counts the events of a command, or of running processes, into a profile without samples.
 *
 * Each repeat is a run of the profile, and its first process is the command's. The profile's events
 * are those of the list, in order, and then those of events/usage.h. Every run has a count of each
 * with neither process nor thread: its total, threads and child processes included. */
#pragma once

#include "events/event.h"
#include "os/launcher.h"
#include "os/procfs.h"
#include "profile/profile.h"

struct count_options {
	char *const *command; // or NULL, to attach to
	pid_list pids;
	const struct event_list *events;
	bool per_thread;      // also a count of each listed event for every thread
	uint32_t repeats;     // of a command; 0 is 1. A signal ends them early
	uint64_t duration_ns; // of attaching; 0: until they end, or we are interrupted
};

/* Returns when the command has ended, with its first ending other than status 0; that
 * is also set, to 126 or 127, with the error for one that cannot be run. Signals are passed on to
 * the command, and stay blocked afterwards. Call it before any thread starts. */
MUST_USE struct error *count_program(const struct count_options *options, struct profile **out,
				     struct launch_ending *ending);
