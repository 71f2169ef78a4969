/* Finds new threads and children where no perf event reports them.
 *
 * The last field of /proc/loadavg is the latest id that the kernel gave out, so
 * one read says whether there is anything to look for, and where. A full search
 * now and then makes up for what that misses. */
#pragma once

#include "recorder/recorder.h"

struct task_finder {
	int loadavg_fd;
	uint32_t latest_id, examined_id;
	uint64_t search_at;
	uint32_t adopter;      // of the program's orphans, or 0
	pid_list own_children; // those that it had before adopting any
};

void task_finder_init(struct task_finder *finder);
void task_finder_fini(struct task_finder *finder);

/* Makes us the parent of the program's orphans, which could not be told from strangers otherwise,
 * and reaps them. A helper, unless that is 0, does both in our place. */
MUST_USE struct error *task_finder_adopt_orphans(struct task_finder *finder,
						 uint32_t parent_helper);

/* Appends tasks that descend from known ones and are not known themselves, parents first. */
MUST_USE struct error *task_finder_look(struct task_finder *finder, const struct recorder *known,
					bool thoroughly, task_list *out);
