/* Turns the history of a command's threads into rows of a profile. */
#pragma once

#include "events/counters.h"
#include "profile/profile.h"

/* In place of an event: a dummy counter, which never takes turns. The time for which a counter for
 * one CPU was enabled is not kept truly for each thread, but this one's running time says it. */
enum { STOPWATCH = EVENT_LIST_MAX };

struct thread_entry {
	uint64_t time;
	enum { THREAD_BORN, THREAD_NAMED, THREAD_EXECUTED, THREAD_COUNTED, THREAD_ENDED } kind;
	uint32_t pid, tid;
	uint32_t event, term; // that was counted
	union {
		uint32_t parent_tid;
		struct {
			char name[16];
			uint32_t rank; // after an exec; NO_INDEX if unknown
		};
		struct {
			struct reading reading;
			uint32_t cpus_missing; // from it
		};
	};
};

typedef VEC(struct thread_entry) thread_entries;

/* The reading of an event, from those of its terms, each summed over the CPUs. */
struct reading thread_rows_join(const struct event *event, struct reading *terms,
				struct reading stopwatch);

/* The entries are in the order of time. The last run's only process is the command. `why_unknown`
 * is for a thread without counts. */
MUST_USE struct error *thread_rows_store(struct profile *profile, const thread_entries *entries,
					 const struct event_list *events,
					 const struct counters *counters, const char *why_unknown);
