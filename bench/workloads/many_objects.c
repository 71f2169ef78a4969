// A server in small: threads that write to thousands of files and sockets, and contend for locks.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { OBJECTS = 2000, THREADS = 4, ROUNDS = 240000 };

static int files[OBJECTS], sockets[OBJECTS][2];
static pthread_mutex_t locks[OBJECTS];

static void *serve(void *argument)
{
	char block[8192] = {0};
	unsigned seed = (unsigned)(size_t)argument;
	for (int round = 0; round < ROUNDS; round++) {
		int i = (round / 8 + rand_r(&seed) % 4) % OBJECTS;
		pthread_mutex_lock(&locks[i]);
		if (write(sockets[i][0], block, 256) < 0 || read(sockets[i][1], block, 256) < 0 ||
		    pwrite(files[i], block, sizeof(block), 0) < 0)
			exit(1);
		if (round % 64 == 0)
			usleep(200);
		pthread_mutex_unlock(&locks[i]);
	}
	return NULL;
}

int main(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	for (int i = 0; i < OBJECTS; i++) {
		char path[32];
		snprintf(path, sizeof(path), "table-%d.dat", i);
		files[i] = open(path, O_WRONLY | O_CREAT, 0600);
		if (files[i] < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets[i]) != 0)
			return 1;
	}
	pthread_t threads[THREADS];
	for (size_t i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, serve, (void *)i);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}
