/* The main thread, two threads and a child take 1,000, 2,000, 4,000 and 8,000 faults, yielding to
 * each other as they go. With an argument, it says "ready" and first waits for a line; with a
 * second, the child waits for one too. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "faults.h"

static void work(const char *name, long faults)
{
	prctl(PR_SET_NAME, name);
	for (int i = 0; i < 10; i++) {
		take_faults(faults / 10);
		sched_yield();
	}
}

static pthread_barrier_t start;

static void *run_thread(void *is_second)
{
	pthread_barrier_wait(&start);
	work(is_second ? "second" : "first", is_second ? 4000 : 2000);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[2];
	pthread_barrier_init(&start, NULL, 3);
	pthread_create(&threads[0], NULL, run_thread, NULL);
	pthread_create(&threads[1], NULL, run_thread, argv);
	if (argc > 1) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	if (fork() == 0) {
		if (argc > 2)
			getchar();
		work("child", 8000);
		_exit(0);
	}
	pthread_barrier_wait(&start);
	work("family", 1000);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	wait(NULL);
	return 0;
}
