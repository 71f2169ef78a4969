/* Stands first in the stream of a recording of all CPUs, and makes it look like any other: every
 * sample is of a thread that has been announced and has not ended.
 *
 * Such a stream has tasks that were running before it began or that move into its cgroup, tasks
 * that run on in the kernel after the record of their exit, and each CPU's idle loop. */
#pragma once

#include "base/containers/id_table.h"
#include "sampling/perf/event_merge.h"
#include "sampling/sampler.h"

struct whole_system;

MUST_USE struct error *whole_system_new(const struct sampler_host *host, struct queued_sink next,
					struct whole_system **out);
void whole_system_free(struct whole_system *system);

/* -1 if it is of the whole system. */
int whole_system_cgroup(const struct whole_system *system);

/* Announces the processes that are running. */
MUST_USE struct error *whole_system_start(struct whole_system *system);

/* A queued_sink, whose context is a struct whole_system. */
MUST_USE struct error *whole_system_take(void *context, struct queued_event *queued);

/* After all has been delivered: passes on the exits of the threads that are gone. */
MUST_USE struct error *whole_system_flush(struct whole_system *system);
