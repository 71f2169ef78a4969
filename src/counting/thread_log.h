/* Counts the children that we fork from now on, each thread apart.
 *
 * The kernel writes a thread's reading of a counter to a ring when the thread exits. Only a counter
 * for one CPU can be both inherited and given a ring, so there is a set of them for every CPU, and
 * each new thread pays for a copy of all. The exiting thread writes from wherever it runs, under a
 * lock on the counter and none on the ring, so no two counters share one. */
#pragma once

#include "events/counters.h"
#include "profile/profile.h"

struct thread_log;

/* `epoll_fd` will be readable when there is work. */
MUST_USE struct error *thread_log_new(const struct event_list *events, int epoll_fd,
				      struct thread_log **out);
void thread_log_free(struct thread_log *log);
DEFINE_AUTO(thread_log_free, struct thread_log)

/* One CPU's, which say for all what is unavailable. */
const struct counters *thread_log_counters(const struct thread_log *log);

/* For the command, before its exec. */
MUST_USE struct error *thread_log_follow(struct thread_log *log, uint32_t pid);

MUST_USE struct error *thread_log_drain(struct thread_log *log);

/* As counters_read. Threads that are still running are included. */
MUST_USE bool thread_log_read_totals(const struct thread_log *log, struct reading *readings);

/* Adds processes, threads and their counts to the last run, whose only process is the command. */
MUST_USE struct error *thread_log_store(struct thread_log *log, struct profile *profile);
