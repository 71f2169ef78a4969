/* A write past `ulimit -f` or into a closed pipe raises a signal that would end the program around
 * us. Under WITHOUT_WRITE_SIGNALS, which lasts to the end of the scope, it only fails. */
#pragma once

#include <signal.h>

#include "base/cleanup.h"

/* Gives those that it blocked. The others, the program has blocked and may be waiting for. */
static inline sigset_t write_signals_block(void)
{
	sigset_t ours, before;
	sigemptyset(&ours);
	sigaddset(&ours, SIGXFSZ);
	sigaddset(&ours, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &ours, &before);
	if (sigismember(&before, SIGXFSZ))
		sigdelset(&ours, SIGXFSZ);
	if (sigismember(&before, SIGPIPE))
		sigdelset(&ours, SIGPIPE);
	return ours;
}

static inline void write_signals_discard(const sigset_t *ours)
{
	while (sigtimedwait(ours, NULL, &(struct timespec){0}) > 0)
		continue;
	pthread_sigmask(SIG_UNBLOCK, ours, NULL);
}

#define WITHOUT_WRITE_SIGNALS         \
	SCOPED(write_signals_discard) \
	__attribute__((unused)) sigset_t blocked = write_signals_block()
