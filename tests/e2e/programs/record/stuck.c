/* Threads that stay where they are, for `sonde dump` and `sonde top`, and work of an exact amount
 * for rotating recordings. The modes that stay say "ready" once all threads have been started. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "modes.h"

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;
static int has_time_limit;

static void *transfer(void *unused)
{
	pthread_mutex_lock(&accounts);
	pthread_barrier_wait(&both);
	pthread_mutex_lock(&ledger); // TRANSFER
	return unused;
}

static void *audit(void *unused)
{
	pthread_mutex_lock(&ledger);
	pthread_barrier_wait(&both);
	if (has_time_limit)
		pthread_mutex_timedlock(&accounts, &(struct timespec){.tv_sec = time(NULL) + 600});
	else
		pthread_mutex_lock(&accounts);
	return unused;
}

static void deadlock(char **arguments)
{
	pthread_t first, second;
	has_time_limit = arguments[0] != NULL;
	pthread_barrier_init(&both, NULL, 2);
	EXPECT(!pthread_create(&first, NULL, transfer, NULL) &&
	       !pthread_create(&second, NULL, audit, NULL));
	say("ready");
	pthread_join(first, NULL);
}

static NOINLINE void *awaits_work(void *ends)
{
	EXPECT(read(*(int *)ends, &(char){0}, 1) == 1);
	return NULL;
}

static NOINLINE void computes(void)
{
	for (;;)
		__asm__ volatile("");
}

static NOINLINE void descends(int depth) // NOLINT(misc-no-recursion)
{
	volatile char room[200] = {0};
	if (depth > 1)
		descends(depth - 1 + room[0]);
	else if (depth)
		computes();
	KEEP_FRAME();
}

/* So many workers wait on a pipe, and the first thread computes so many calls deep, or sleeps. */
static void pool(char **arguments)
{
	static int ends[2];
	pthread_t worker;
	EXPECT(pipe(ends) == 0);
	for (long i = strtol(arguments[0], NULL, 10); i > 0; i--)
		EXPECT(pthread_create(&worker, NULL, awaits_work, ends) == 0);
	say("ready");
	descends((int)strtol(arguments[1], NULL, 10));
	pause();
}

static NOINLINE void touches(volatile char *page)
{
	*page = 1;
}

static void faults(char **arguments)
{
	for (long i = strtol(arguments[0], NULL, 10); i > 0; i--) {
		touches(mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
		usleep(1000);
	}
}

static NOINLINE void reads_zeros(int fd)
{
	static char room[1 << 16];
	for (int i = 0; i < 400; i++)
		EXPECT(read(fd, room, sizeof(room)) > 0);
}

/* It is in the kernel too rarely for each file to see who called that. */
static void rare_calls(char **unused)
{
	(void)unused;
	int fd = open("/dev/zero", O_RDONLY);
	for (int i = 0; i < 200; i++) {
		reads_zeros(fd);
		SPIN(0.0005);
		usleep(8000);
	}
}

static NOINLINE void *works(void *unused)
{
	SPIN(0.4);
	return unused;
}

static void work_and_sleep(char **unused)
{
	pthread_t worker;
	EXPECT(pthread_create(&worker, NULL, works, unused) == 0);
	pthread_join(worker, NULL);
	usleep(300000);
	exit(3);
}

MAIN(MODE(deadlock), MODE(pool), MODE(faults), MODE(rare_calls), MODE(work_and_sleep))
