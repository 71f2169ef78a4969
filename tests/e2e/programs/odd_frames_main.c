/* main > outer > middle > LEAF, a function of odd_frames.S. Only outer has a frame pointer. */
#include <alloca.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "spin.h"

#ifndef LEAF
#define LEAF late_frame
#endif

void LEAF(long count);

NOINLINE static void middle(volatile char *byte)
{
	for (*byte = 1; *byte;)
		LEAF(1000000);
}

NOINLINE static void outer(int size)
{
	middle(alloca(size));
	KEEP_FRAME();
}

static void finish(int number)
{
	(void)number;
	_exit(0);
}

int main(int argc, char **argv)
{
	(void)argv;
	signal(SIGPROF, finish);
	setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 150000}, NULL);
	outer(argc);
	return 1;
}
