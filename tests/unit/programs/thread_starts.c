/* Starts a thread: the parent passes through the part of clone that has no tables. */
#include <pthread.h>
#include <stddef.h>

static void *do_nothing(void *argument)
{
	return argument;
}

int main(void)
{
	pthread_t thread;

	__asm__ volatile(".byte 0xcd, 3");
	pthread_create(&thread, NULL, do_nothing, NULL);
	pthread_join(thread, NULL);
	__asm__ volatile(".byte 0xcd, 3");
	return 0;
}
