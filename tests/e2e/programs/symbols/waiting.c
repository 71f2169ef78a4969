/* Prints a thread's id and three addresses of its code, then waits for its input to end. */
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *wait_for_input(void *code)
{
	printf("%ld %p %p %p\n", syscall(SYS_gettid), (void *)wait_for_input, (void *)getpid, code);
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
