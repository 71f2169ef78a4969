/* Programs whose time in the kernel, in short threads and on the run queue is known. */
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "modes.h"

static char data[1 << 16];

NOINLINE static void loads(int fd, double seconds)
{
	for (double until = thread_seconds() + seconds; thread_seconds() < until;)
		EXPECT(read(fd, data, sizeof(data)) == sizeof(data));
}

/* Through a site that all calls share, and that does not show their number. */
NOINLINE static void draws(double seconds)
{
	for (double until = thread_seconds() + seconds; thread_seconds() < until;)
		EXPECT(syscall(SYS_getrandom, data, sizeof(data), 0) == sizeof(data));
}

NOINLINE static void computes(double seconds)
{
	SPIN(seconds);
}

/* Half of its CPU time is in read, and a quarter in getrandom. */
static void calls(char **arguments)
{
	int fd = open("/dev/urandom", O_RDONLY);
	for (long round = strtol(arguments[0], NULL, 10); round; round--) {
		loads(fd, 0.01);
		draws(0.005);
		computes(0.005);
	}
}

/* As a debugger would, it takes all the hardware breakpoints. */
static void watches(char **arguments)
{
	struct perf_event_attr watch = {.size = sizeof(watch),
					.type = PERF_TYPE_BREAKPOINT,
					.bp_type = HW_BREAKPOINT_X,
					.bp_addr = (unsigned long)watches,
					.bp_len = sizeof(long),
					.exclude_kernel = 1};
	for (int i = 0; i < 4; i++)
		EXPECT(syscall(SYS_perf_event_open, &watch, 0, -1, -1, 0) >= 0);
	calls(arguments);
}

NOINLINE static void touches(volatile char *pages, size_t size)
{
	for (size_t at = 0; at < size; at += 4096)
		pages[at] = 1;
}

static void faults(char **unused)
{
	enum { SIZE = 16 << 20 };
	double touching = 0;
	while (touching < 0.4) {
		char *pages = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				   -1, 0);
		madvise(pages, SIZE, MADV_NOHUGEPAGE);
		touching -= thread_seconds();
		touches(pages, SIZE);
		touching += thread_seconds();
		munmap(pages, SIZE);
	}
	computes(0.4);
	(void)unused;
}

#define SHORT_SPIN(seconds)                                                          \
	for (double until = thread_seconds() + (seconds); thread_seconds() < until;) \
		for (int round = 0; round < 40000; round++)                          \
	__asm__ volatile("")

NOINLINE static void first(void)
{
	SHORT_SPIN(0.0005);
}

NOINLINE static void second(void)
{
	SHORT_SPIN(0.0005);
}

static void *lives_briefly(void *unused)
{
	first();
	second();
	return unused;
}

static void short_threads(char **unused)
{
	for (int i = 0; i < 1000; i++) {
		pthread_t thread;
		EXPECT(pthread_create(&thread, NULL, lives_briefly, unused) == 0);
		pthread_join(thread, NULL);
	}
}

static void *competes(void *unused)
{
	computes(0.2);
	return unused;
}

static void *sleeps(void *unused)
{
	pause();
	return unused;
}

/* Four threads want a CPU all the time, and a fifth never does. */
static void queue(char **unused)
{
	pthread_t threads[4];
	for (int i = 0; i < 4; i++)
		EXPECT(pthread_create(&threads[i], NULL, i ? competes : sleeps, unused) == 0);
	competes(unused);
	for (int i = 1; i < 4; i++)
		pthread_join(threads[i], NULL);
}

/* Given the recorder's id, it keeps the recorder from seeing the exec as it happens. */
static void *computes_and_executes(void *arguments)
{
	const char *recorder = *(char **)arguments;
	computes(0.4);
	if (recorder && kill((pid_t)strtol(recorder, NULL, 10), SIGSTOP) == 0)
		execlp("sh", "sh", "-c", "sleep 0.4; kill -CONT $0; sleep 0.1", recorder, NULL);
	execlp("sleep", "sleep", "0.1", NULL);
	return NULL;
}

static void exec_from_thread(char **arguments)
{
	pthread_t thread;
	EXPECT(pthread_create(&thread, NULL, computes_and_executes, arguments) == 0);
	if (arguments[0])
		pthread_exit(NULL);
	pause();
}

static int there[2], back[2];

static void *answers(void *unused)
{
	while (read(there[0], data, 1) == 1 && write(back[1], data, 1) == 1)
		continue;
	return unused;
}

static void ping_pong(char **unused)
{
	pthread_t thread;
	EXPECT(!pipe(there) && !pipe(back) && !pthread_create(&thread, NULL, answers, unused));
	for (int i = 0; i < 50000; i++)
		EXPECT(write(there[1], data, 1) == 1 && read(back[0], data, 1) == 1);
}

MAIN(MODE(calls), MODE(watches), MODE(faults), MODE(short_threads), MODE(queue), MODE(ping_pong),
     MODE(exec_from_thread))
