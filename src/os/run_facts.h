/* What a profile's run says of the program, whether it was sampled or counted. */
#pragma once

#include "os/launcher.h"
#include "os/procfs.h"
#include "profile/rows.h"

/* What a run is called: its words, or "server (-p 1,2)". The text is in `line`; NULL without
 * memory. */
const char *run_facts_command(char *const *command, const pid_list *pids, struct buffer *line);

/* Stores the status and the CPU time of a program that has ended. */
void run_facts_store_ending(struct profile_run *run, const struct launch *launch);
