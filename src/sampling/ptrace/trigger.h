/* A perf event on one thread's user CPU time, whose overflow is a signal.
 *
 * Armed, it sends that thread SIGSTOP, which cannot be blocked or waited for,
 * lands on the sampled instruction, and never comes inside a system call. The
 * tracer swallows it. As a bell, it signals us instead, to say that an untraced
 * thread is running again.
 *
 * Were we killed, a SIGSTOP would leave the program stopped. So an armed trigger
 * lies between two pipes, whose closing makes the kernel send SIGCONT: whichever
 * way it goes through our descriptors, one pipe closes after the event. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct trigger {
	uint32_t pid, tid;
	int fd;
	int guard_fds[4];
	uint64_t period_ns, count_ns; // the count is as of the period's setting
};

/* It starts silent. False with errno set. */
bool trigger_open(struct trigger *trigger, uint32_t pid, uint32_t tid);
void trigger_close(struct trigger *trigger);

/* Only while the thread is traced. */
void trigger_arm(struct trigger *trigger, uint64_t period_ns);
void trigger_set_period(struct trigger *trigger, uint64_t period_ns);

/* The CPU time from now to its next overflow. */
uint64_t trigger_time_left(const struct trigger *trigger);

/* No signal is sent after this returns, but one may be pending. */
void trigger_silence(struct trigger *trigger);

/* Also true if that cannot be found out, since a SIGSTOP that we miss would stop the program. */
bool trigger_is_pending(const struct trigger *trigger);

/* Clears a pending signal in the only way there is: the program gets a SIGCONT. */
void trigger_discard(const struct trigger *trigger);

/* For a silent trigger, once the thread can no longer meet a SIGSTOP of ours. */
void trigger_stand_down(struct trigger *trigger);

/* After standing down: SIGNAL_FROM_DESCRIPTOR comes to us for as long as the thread runs. */
void trigger_set_bell(struct trigger *trigger);
