/* Programs that wait, and fail if anything disturbs them. */
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "modes.h"

static NOINLINE void computes(double seconds)
{
	SPIN(seconds);
}

static NOINLINE void sleeps(void)
{
	EXPECT(usleep(800000) == 0);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static NOINLINE void waits_for_lock(void)
{
	struct timespec until;
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec += (until.tv_nsec + 400000000) / 1000000000;
	until.tv_nsec = (until.tv_nsec + 400000000) % 1000000000;
	EXPECT(pthread_mutex_lock(&lock) == 0 &&
	       pthread_mutex_timedlock(&lock, &until) == ETIMEDOUT);
}

static void quarters(char **unused)
{
	(void)unused;
	computes(0.4);
	sleeps();
	waits_for_lock();
	KEEP_FRAME();
}

static void wait_in(int call, int epoll_fd, int milliseconds)
{
	struct timespec length = {0, milliseconds * 1000000L};
	struct epoll_event event;
	int word = 0;
	double began = wall_seconds();
	if (call == 0)
		EXPECT(poll(NULL, 0, milliseconds) == 0);
	if (call == 1)
		EXPECT(epoll_wait(epoll_fd, &event, 1, milliseconds) == 0);
	if (call == 2)
		EXPECT(nanosleep(&length, NULL) == 0);
	if (call == 3)
		EXPECT(syscall(SYS_futex, &word, FUTEX_WAIT, 0, &length) < 0 && errno == ETIMEDOUT);
	EXPECT(wall_seconds() - began >= milliseconds * 1e-3);
}

static void *echo(void *ends)
{
	for (char byte; read(((int *)ends)[0], &byte, 1) == 1;)
		EXPECT(write(((int *)ends)[1], &byte, 1) == 1);
	return NULL;
}

/* Bursts of work between waits of each kind, none of which is tried again. */
static void undisturbed(char **unused)
{
	(void)unused;
	int epoll_fd = epoll_create1(0), there[2], back[2];
	EXPECT(pipe(there) == 0 && pipe(back) == 0);
	pthread_t other;
	int ends[] = {there[0], back[1]};
	pthread_create(&other, NULL, echo, ends);
	for (int round = 0; round < 200; round++) {
		computes(0.001);
		wait_in(round % 4, epoll_fd, round < 4 ? 100 : 1);
		char byte = 0;
		for (int i = 0; i < 20; i++)
			EXPECT(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1 &&
			       epoll_wait(epoll_fd, &(struct epoll_event){0}, 1, 0) == 0);
	}
	close(there[1]);
	pthread_join(other, NULL);
	say("undisturbed");
}

/* Only a traced thread is woken by a signal that it ignores. */
static void ignored_signals(char **unused)
{
	(void)unused;
	signal(SIGALRM, SIG_IGN);
	pid_t parent = getpid(), pest = fork();
	while (pest == 0)
		if (usleep(1000) != 0 || kill(parent, SIGALRM) != 0)
			_exit(0);
	int epoll_fd = epoll_create1(0);
	for (int round = 0; round < 8; round++) {
		computes(0.03);
		wait_in(round % 4, epoll_fd, 100);
	}
	kill(pest, SIGKILL);
	waitpid(pest, NULL, 0);
	say("undisturbed");
}

/* The signal comes long after the write has blocked. */
static void long_write(char **unused)
{
	(void)unused;
	static char block[1 << 20];
	int ends[2];
	EXPECT(pipe(ends) == 0);
	computes(0.1);
	if (fork() == 0) {
		close(ends[1]);
		usleep(700000);
		kill(getppid(), SIGWINCH);
		usleep(50000);
		while (read(ends[0], block, sizeof(block)) > 0)
			;
		_exit(0);
	}
	EXPECT(write(ends[1], block, sizeof(block)) == sizeof(block));
	say("undisturbed");
}

static NOINLINE void *idles(void *fd)
{
	char byte;
	EXPECT(read(*(int *)fd, &byte, 1) == 0);
	return NULL;
}

static void many_threads(char **arguments)
{
	static pthread_t threads[1000];
	int count = (int)strtol(arguments[0], NULL, 10), ends[2];
	EXPECT(pipe(ends) == 0);
	for (int i = 0; i < count; i++)
		EXPECT(pthread_create(&threads[i], NULL, idles, &ends[0]) == 0);
	computes(0.3);
	sleeps();
	close(ends[1]);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void idle_threads(char **arguments)
{
	static int ends[2];
	EXPECT(pipe(ends) == 0);
	pthread_t thread;
	for (long left = strtol(arguments[0], NULL, 10); left; left--)
		EXPECT(pthread_create(&thread, NULL, idles, &ends[0]) == 0);
	say("ready");
	pause();
}

static void *works_and_naps(void *unused)
{
	int epoll_fd = epoll_create1(0);
	for (int round = 0; round < 200; round++) {
		computes(0.0008);
		wait_in(1, epoll_fd, 1);
	}
	return unused;
}

static void nappers(char **unused)
{
	pthread_t threads[6];
	for (int i = 0; i < 6; i++)
		pthread_create(&threads[i], NULL, works_and_naps, unused);
	for (int i = 0; i < 6; i++)
		pthread_join(threads[i], NULL);
}

static void hidden(char **unused)
{
	(void)unused;
	prctl(PR_SET_DUMPABLE, 0);
	computes(0.3);
	EXPECT(usleep(300000) == 0);
}

MAIN(MODE(quarters), MODE(hidden), MODE(nappers), MODE(undisturbed), MODE(ignored_signals),
     MODE(long_write), MODE(many_threads), MODE(idle_threads))
