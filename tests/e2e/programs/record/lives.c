/* Processes, threads and libraries that come and go, with known shares of the time. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "modes.h"

static NOINLINE void heavy(double seconds)
{
	SPIN(seconds); // the hot line
}

static NOINLINE void light(double seconds)
{
	SPIN(seconds);
}

static void shares(char **arguments)
{
	double seconds = strtod(arguments[0], NULL);
	for (int round = 0; round < 4; round++) {
		heavy(seconds * 0.75 / 4);
		light(seconds * 0.25 / 4);
	}
	say("done");
}

static void forever(char **arguments)
{
	heavy(0.2);
	say("ready");
	heavy(arguments[0] ? strtod(arguments[0], NULL) : 60);
}

static void *named_worker(void *name)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	pthread_setname_np(pthread_self(), name);
	light(0.2);
	return NULL;
}

static void threads(char **names)
{
	pthread_t workers[8];
	int count = 0;
	for (; names[count]; count++)
		pthread_create(&workers[count], NULL, named_worker, names[count]);
	while (count)
		pthread_join(workers[--count], NULL);
}

static void *member(void *seconds)
{
	light(*(double *)seconds);
	return NULL;
}

/* crowd THREADS SECONDS_EACH */
static void crowd(char **arguments)
{
	static pthread_t members[1000];
	double seconds = strtod(arguments[1], NULL);
	long count = strtol(arguments[0], NULL, 10);
	for (long i = 0; i < count; i++)
		EXPECT(pthread_create(&members[i], NULL, member, &seconds) == 0);
	while (count)
		pthread_join(members[--count], NULL);
}

static void orphan(char **command)
{
	heavy(0.2);
	if (fork() != 0)
		return;
	light(0.2);
	execv(command[0], command);
}

static void *load_and_run(const char *path, double seconds, int unlinks)
{
	void *library = dlopen(path, RTLD_NOW);
	EXPECT(library);
	if (unlinks)
		unlink(path);
	void (*run)(double) = (void (*)(double))dlsym(library, "run");
	run(seconds);
	dlclose(library);
	return (void *)run;
}

static void libraries(char **paths)
{
	for (; *paths; paths++)
		printf("%p\n", load_and_run(*paths, 0.25, 0));
}

static void unlinked(char **paths)
{
	load_and_run(paths[0], 0.25, 1);
}

static void from_memory(char **paths)
{
	int fd = memfd_create("plugin", 0);
	EXPECT(sendfile(fd, open(paths[0], O_RDONLY), NULL, 1 << 24) > 0);
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	load_and_run(path, 0.25, 0);
}

static void sibling(char **paths)
{
	void *(*open_sibling)(const char *) =
		(void *(*)(const char *))dlsym(dlopen(paths[0], RTLD_NOW), "open_sibling");
	EXPECT(open_sibling(paths[1]));
}

static volatile sig_atomic_t seen[NSIG];

static void count_signal(int number)
{
	seen[number]++;
}

static void counts_interrupts(char **unused)
{
	(void)unused;
	signal(SIGINT, count_signal);
	signal(SIGTERM, count_signal);
	say("ready");
	while (!seen[SIGINT] && !seen[SIGTERM])
		light(0.01);
	heavy(0.3);
	printf("%d %d\n", seen[SIGINT], seen[SIGTERM]);
}

static void own_timers(char **unused)
{
	signal(SIGPROF, count_signal);
	signal(SIGVTALRM, count_signal);
	struct itimerval every = {{0, 20000}, {0, 20000}};
	setitimer(ITIMER_PROF, &every, NULL);
	setitimer(ITIMER_VIRTUAL, &every, NULL);
	while ((seen[SIGPROF] < 10 || seen[SIGVTALRM] < 10) && thread_seconds() < 20)
		heavy(0.02);
	threads((char *[]){"deaf", unused[0]});
	printf("%d %d\n", seen[SIGPROF], seen[SIGVTALRM]);
}

static void big_fork(char **unused)
{
	(void)unused;
	size_t size = 512 << 20;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(memory, size, MADV_NOHUGEPAGE);
	memset(memory, 1, size);
	pid_t child = fork();
	if (child == 0)
		_exit(memory[size - 1]);
	int status;
	EXPECT(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 1);
}

static void in_kernel(char **unused)
{
	(void)unused;
	static char block[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);
	for (double until = thread_seconds() + 0.4; thread_seconds() < until;)
		EXPECT(read(fd, block, sizeof(block)) > 0);
	heavy(0.4);
}

static NOINLINE void *late_worker(void *unused)
{
	light(60);
	return unused;
}

/* A worker process, an idle thread, and a thread that starts on SIGUSR2. */
static void server(char **unused)
{
	(void)unused;
	signal(SIGUSR2, count_signal);
	if (fork() == 0)
		heavy(60);
	say("ready");
	while (!seen[SIGUSR2])
		usleep(10000);
	pthread_t worker;
	pthread_create(&worker, NULL, late_worker, NULL);
	pthread_join(worker, NULL);
}

/* One step for each line of input. */
static void on_demand(char **unused)
{
	(void)unused;
	say("ready");
	for (char line[16]; fgets(line, sizeof(line), stdin); say("done"))
		(line[0] == 'h' ? heavy : light)(0.2);
}

/* Generated code, which it announces only as it exits. */
static void generated(char **unused)
{
	(void)unused;
	// 1: dec %rdi; jnz 1b; ret
	static const unsigned char code[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
	void *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(page, code, sizeof(code));
	for (double until = thread_seconds() + 0.2; thread_seconds() < until;)
		((void (*)(long))page)(1000000);
	heavy(0.2);
	char path[32];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "wx");
	EXPECT(map && fprintf(map, "%p 6 made_up\n", page) > 0 && fclose(map) == 0);
}

MAIN(MODE(generated), MODE(shares), MODE(forever), MODE(threads), MODE(crowd), MODE(orphan),
     MODE(libraries), MODE(unlinked), MODE(from_memory), MODE(sibling), MODE(counts_interrupts),
     MODE(own_timers), MODE(big_fork), MODE(in_kernel), MODE(server), MODE(on_demand))
