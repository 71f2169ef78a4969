/* Starts a thread: the parent passes through the part of clone that has no tables. */
#include <pthread.h>
#include <stddef.h>

#include "trap.h"

static void *do_nothing(void *argument)
{
	return argument;
}

int main(void)
{
	pthread_t thread;

	TRAP();
	pthread_create(&thread, NULL, do_nothing, NULL);
	pthread_join(thread, NULL);
	TRAP();
	return 0;
}
