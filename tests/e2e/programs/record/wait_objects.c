// Waits whose objects are known. Each lasts long enough for a busy machine's recorder.
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { WAIT_US = 250000 };

static struct {
	long balance;
	pthread_mutex_t lock;
} account = {.lock = PTHREAD_MUTEX_INITIALIZER};
pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER, *on_heap;
pthread_cond_t news = PTHREAD_COND_INITIALIZER;
static int pipes[2], pair[2], listener, has_news;
static volatile long sink;
static char block[1 << 18];

APART static void *take_lock(void *mutex)
{
	sink += pthread_mutex_lock(mutex);
	sink += pthread_mutex_unlock(mutex);
	return NULL;
}

APART static void *await_news(void *unused)
{
	static pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&own);
	while (!__atomic_load_n(&has_news, __ATOMIC_SEQ_CST)) {
		struct timespec until = {.tv_sec = time(NULL) + 2};
		pthread_cond_timedwait(&news, &own, &until);
	}
	pthread_mutex_unlock(&own);
	return unused;
}

APART static void *read_one(void *fd)
{
	sink += read(*(int *)fd, &(char){0}, 1);
	return NULL;
}

APART static void *accept_one(void *unused)
{
	sink += accept(listener, NULL, NULL);
	return unused;
}

APART static void *lock_file(void *unused)
{
	sink += flock(open("held\033[1m<b>.dat", O_RDONLY), LOCK_EX);
	return unused;
}

APART static void *await_child(void *unused)
{
	if (!fork()) {
		usleep(2 * WAIT_US);
		_exit(0);
	}
	sink += wait(NULL);
	return unused;
}

static void *hold_all(void *unused)
{
	int file = open("held\033[1m<b>.dat", O_RDWR | O_CREAT, 0600);
	struct sockaddr_in loopback = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
	listener = socket(AF_INET, SOCK_STREAM, 0);
	on_heap = calloc(1, sizeof(*on_heap));
	if (pipe(pipes) || socketpair(AF_UNIX, SOCK_STREAM, 0, pair) || flock(file, LOCK_EX) ||
	    bind(listener, (void *)&loopback, sizeof(loopback)) || listen(listener, 1))
		exit(1);
	pthread_mutex_t *locks[] = {&ledger, &account.lock, on_heap};
	struct {
		void *(*run)(void *), *argument;
	} waiters[] = {{take_lock, locks[0]}, {take_lock, locks[1]}, {take_lock, locks[2]},
		       {await_news, NULL},    {read_one, pipes},     {read_one, pair},
		       {accept_one, NULL},    {lock_file, NULL},     {await_child, NULL}};
	pthread_t threads[sizeof(waiters) / sizeof(*waiters)];
	for (int i = 0; i < 3; i++)
		pthread_mutex_lock(locks[i]);
	for (size_t i = 0; i < sizeof(waiters) / sizeof(*waiters); i++)
		pthread_create(&threads[i], NULL, waiters[i].run, waiters[i].argument);
	pthread_setname_np(pthread_self(), "holder");
	for (int i = 0; i < 3; i++)
		usleep(WAIT_US);
	for (int i = 0; i < 3; i++)
		pthread_mutex_unlock(locks[i]);
	__atomic_store_n(&has_news, 1, __ATOMIC_SEQ_CST);
	pthread_cond_signal(&news);
	sink += write(pipes[1], "x", 1) + write(pair[1], "x", 1) + shutdown(listener, SHUT_RD);
	flock(file, LOCK_UN);
	for (size_t i = 0; i < sizeof(waiters) / sizeof(*waiters); i++)
		pthread_join(threads[i], NULL);
	return unused;
}

static double cpu_seconds(void)
{
	return (double)clock() / CLOCKS_PER_SEC;
}

static inline __attribute__((always_inline)) void rewrite(const char *path, int times)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0600);
	while (times--)
		sink += pwrite(fd, block, sizeof(block), 0);
	close(fd);
}

APART static void write_first(int times)
{
	rewrite("first.dat", times);
}

APART static void write_second(int times)
{
	rewrite("second.dat", times);
}

APART static void nap(int times, int us)
{
	while (times--)
		usleep(us);
}

int main(int count, char **words)
{
	if (count == 4 && !strcmp(words[1], "naps")) {
		nap(atoi(words[2]), atoi(words[3]));
	} else if (count == 4 && !strcmp(words[1], "reuse")) {
		// One descriptor is each of two files in turn, for so many writes.
		while (cpu_seconds() < atof(words[3])) {
			write_first(atoi(words[2]));
			write_second(atoi(words[2]));
		}
	} else {
		pthread_t holder;
		pthread_create(&holder, NULL, hold_all, NULL);
		pthread_join(holder, NULL);
	}
}
