/* Prints a thread's id and three addresses of its code, then waits for its input to end. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void *wait_for_input(void *code)
{
	printf("%d %p %p %p\n", gettid(), (void *)wait_for_input, (void *)getpid, code);
	fflush(stdout);
	getchar();
	return NULL;
}

int main(void)
{
	void *code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_t thread;
	pthread_create(&thread, NULL, wait_for_input, code);
	return pthread_join(thread, NULL);
}
