/* Uses libpshwpc as old sources do, in the way that the first argument names. */
#include <dlfcn.h>
#include <perfsuite.h>
#include <pshwpc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define EXPECT(call, wanted) expect(call, wanted, __LINE__)
#define OK(call) EXPECT(call, PS_SUCCESS)

static void expect(int status, int wanted, int line)
{
	if (status == wanted)
		return;
	fprintf(stderr, "line %d: %s\n", line, ps_strerror(status));
	ps_hwpc_shutdown();
	exit(1);
}

__attribute__((no_sanitize("address"))) static void touch_pages(size_t count)
{
	size_t size = count * 4096;
	char *pages = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (pages == MAP_FAILED)
		return;
	madvise(pages, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += 4096)
		pages[at] = 1;
}

NOINLINE static void measured(size_t amount)
{
	touch_pages(1000 * amount);
	SPIN(0.05 * (double)amount);
}

NOINLINE static void unmeasured(void)
{
	touch_pages(2000);
	SPIN(0.05);
}

static void *measure(void *amount)
{
	unmeasured();
	OK(ps_hwpc_start());
	measured((size_t)amount);
	OK(ps_hwpc_suspend());
	unmeasured();
	OK(ps_hwpc_start());
	measured((size_t)amount);
	OK(ps_hwpc_stop("out"));
	return NULL;
}

static void threads(void)
{
	pthread_t started[3];
	OK(ps_hwpc_start());
	for (size_t i = 0; i < 3; i++)
		pthread_create(&started[i], NULL, measure, (void *)(i + 1));
	for (size_t i = 0; i < 3; i++)
		pthread_join(started[i], NULL);
}

static void phases(void)
{
	OK(ps_hwpc_start());
	for (size_t phase = 1; phase <= 2; phase++) {
		measured(3 - phase);
		OK(ps_hwpc_suspend());
		setenv("PS_HWPC_ANNOTATION", phase == 1 ? "first" : "second", 1);
		OK(ps_hwpc_xml_write("out"));
		OK(ps_hwpc_reset());
		OK(ps_hwpc_start());
	}
}

static void read_counts(void)
{
	long long values[8];
	char **names;
	int count;
	OK(ps_hwpc_start());
	measured(1);
	OK(ps_hwpc_read(values));
	OK(ps_hwpc_numevents(&count));
	OK(ps_hwpc_eventnames(&names));
	for (int i = 0; i < count; i++)
		printf("%s %lld\n", names[i], values[i]);
}

static void child(void)
{
	OK(ps_hwpc_start());
	if (fork() == 0) {
		measure((void *)1);
		_exit(0);
	}
	int status;
	wait(&status);
	OK(status);
}

static void plugin(void)
{
	OK(ps_hwpc_start());
	void *library = dlopen("./libplugin.so", RTLD_NOW);
	((void (*)(void))dlsym(library, "in_plugin"))();
	dlclose(library);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action = {0};
		sigaction(number, NULL, &action);
		if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
			printf("handler %d\n", number);
	}
	OK(ps_hwpc_stop("out"));
}

static void disorder(void)
{
	long long values[8];
	EXPECT(ps_hwpc_init(), PS_ALREADY_INITIALIZED);
	EXPECT(ps_hwpc_suspend(), PS_NOT_STARTED);
	EXPECT(ps_hwpc_read(values), PS_NOT_STARTED);
	EXPECT(ps_hwpc_stop("out"), PS_NOT_STARTED);
	OK(ps_hwpc_start());
	EXPECT(ps_hwpc_start(), PS_ALREADY_STARTED);
	EXPECT(ps_hwpc_read(NULL), PS_INVALID_ARGUMENT);
	measured(1);
	EXPECT(ps_hwpc_stop("no/such/folder"), PS_CANNOT_WRITE);
	EXPECT(ps_hwpc_suspend(), PS_NOT_STARTED);
	OK(ps_hwpc_stop("out"));
	EXPECT(ps_hwpc_stop("out"), PS_NOT_STARTED);
	OK(ps_hwpc_shutdown());
	EXPECT(ps_hwpc_start(), PS_NOT_INITIALIZED);
	EXPECT(ps_hwpc_stop("out"), PS_NOT_INITIALIZED);
	EXPECT(ps_hwpc_shutdown(), PS_NOT_INITIALIZED);
	OK(ps_hwpc_init());
}

static void utilities(void)
{
	unsigned long long before, after;
	double mhz;
	float virtual_mb, resident_mb, total_mb, used_mb, free_mb;
	touch_pages(25600);
	OK(ps_cpuspeed(&mhz));
	OK(ps_rtc(&before));
	usleep(100000);
	OK(ps_rtc(&after));
	OK(ps_memusage(getpid(), &virtual_mb, &resident_mb));
	OK(ps_dmemusage(&total_mb, &used_mb, &free_mb));
	printf("%f %f %f\n", (double)(after - before) / mhz / 1e6, resident_mb, total_mb);
}

static void once(void)
{
	measure((void *)1);
}

static void leave_by_thread_exit(void)
{
	OK(ps_hwpc_start());
	pthread_exit(NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {
		{"once", once},		{"threads", threads},	  {"phases", phases},
		{"read", read_counts},	{"child", child},	  {"plugin", plugin},
		{"disorder", disorder}, {"utilities", utilities}, {"leave", leave_by_thread_exit}};
	if (argc < 2) {
		OK(ps_hwpc_psrun());
		measured(1);
		return 0;
	}
	OK(ps_hwpc_init());
	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++)
		if (strcmp(argv[1], ways[i].name) == 0)
			ways[i].run();
	OK(ps_hwpc_shutdown());
	return 0;
}
