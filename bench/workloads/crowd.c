/* crowd IDLE BUSY: threads that block throughout, and threads with a fixed amount of work. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *idle(void *unused)
{
	pause();
	return unused;
}

static void *busy(void *unused)
{
	for (unsigned long state = 1, rounds = 100000000; rounds--;
	     state = state * 6364136223846793005 + 1)
		__asm__ volatile("" : "+r"(state));
	return unused;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	pthread_t threads[64];
	long count = 0;
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
		pthread_create(&threads[0], NULL, idle, NULL);
	for (; count < strtol(argv[2], NULL, 10) && count < 64; count++)
		pthread_create(&threads[count], NULL, busy, NULL);
	while (count)
		pthread_join(threads[--count], NULL);
}
