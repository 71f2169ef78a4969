#include "os/ending_signals.h"

#include <signal.h>

#include "base/macros.h"

static volatile sig_atomic_t latest;
static pid_t own_job;
static sigset_t mask_while_waiting;

static void remember(int number)
{
	latest = number;
}

void ending_signals_catch(int job)
{
	static const int ending[] = {SIGINT,  SIGTERM, SIGHUP,	SIGQUIT,
				     SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP};
	own_job = job;
	sigset_t held;
	sigemptyset(&held);
	sigaddset(&held, SIGWINCH);
	for (size_t i = 0; i < COUNT_OF(ending); i++)
		sigaddset(&held, ending[i]);
	sigprocmask(SIG_BLOCK, &held, &mask_while_waiting);
	for (size_t i = 0; i < COUNT_OF(ending); i++)
		if (signal(ending[i], remember) == SIG_IGN)
			signal(ending[i], SIG_IGN);
}

void ending_signals_suspend(void)
{
	// It is in a session of its own, where SIGTSTP does nothing.
	if (own_job)
		kill(-own_job, SIGSTOP);
	signal(SIGTSTP, SIG_DFL);
	raise(SIGTSTP);
	ppoll(NULL, 0, &(struct timespec){0}, &mask_while_waiting);
	signal(SIGTSTP, remember);
	if (own_job)
		kill(-own_job, SIGCONT);
}

int ending_signals_wait(struct pollfd *watched, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		watched[i].revents = 0;
	// A signal is not taken while a descriptor is ready, as that of a talkative program always
	// is.
	if (!latest && ppoll(watched, count, NULL, &mask_while_waiting) > 0)
		ppoll(NULL, 0, &(struct timespec){0}, &mask_while_waiting);
	int number = latest;
	latest = 0;
	return number;
}
