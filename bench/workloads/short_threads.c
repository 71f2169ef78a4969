/* For a second, one thread after another lives for so many microseconds, in two equal halves. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static long rounds;

#define HALF(name)                                                              \
	__attribute__((noinline)) static void name(void)                        \
	{                                                                       \
		for (long round = rounds; round; round--)                       \
			__asm__ volatile("imul %0, %0 # " #name : "+r"(noise)); \
	}

static long noise;

HALF(first)
HALF(second)
HALF(calibrate)

static void *live(void *unused)
{
	first();
	second();
	return unused;
}

int main(int count, char **arguments)
{
	long microseconds = count > 1 ? strtol(arguments[1], NULL, 10) : 1000;
	rounds = 20000000;
	clock_t began = clock();
	calibrate();
	rounds = rounds * microseconds / 2 / (clock() - began);
	for (long left = 1000000 / microseconds; left; left--) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, live, NULL) != 0)
			return 1;
		pthread_join(thread, NULL);
	}
}
