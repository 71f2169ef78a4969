/* regions SCENE: uses libsonde's regions in one of several ways. */
#include <assert.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sonde/region.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "faults.h"
#include "spin.h"

NOINLINE static void outside(void)
{
	SPIN(0.15);
}

NOINLINE static void inside(void)
{
	SPIN(0.15);
}

NOINLINE static void deeper(void)
{
	SPIN(0.15);
}

static void *steps(void *unused)
{
	for (int i = 0; i < 5; i++) {
		assert(sonde_region_begin("step") == SONDE_REGION_OK);
		take_faults(100);
		sonde_region_begin("solve");
		take_faults(400);
		sonde_region_end("solve");
		assert(sonde_region_end("step") == SONDE_REGION_OK);
		take_faults(1000);
	}
	return unused;
}

static void nested(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, steps, NULL);
	steps(NULL);
	pthread_join(thread, NULL);
	sonde_region_begin("solve");
	inside();
	usleep(100000);
	sonde_region_end("solve");
}

static void misuse(void)
{
	double value;
	char long_name[SONDE_REGION_MAX_NAME + 2] = "";
	memset(long_name, 'x', sizeof(long_name) - 1);
	errno = EDOM;
	assert(sonde_region_end("a") == SONDE_REGION_OUT_OF_ORDER);
	assert(sonde_region_write(NULL) == SONDE_REGION_OUT_OF_ORDER);
	assert(sonde_region_read("a", "entries", &value) == SONDE_REGION_OUT_OF_ORDER);
	assert(sonde_region_set_events("task-clok") == SONDE_REGION_BAD_NAME);
	assert(strstr(sonde_region_last_error(), "'task-clock'"));
	assert(sonde_region_set_events("faults,PAPI_FP_INS") == SONDE_REGION_OK);
	assert(sonde_region_begin(NULL) == SONDE_REGION_BAD_NAME);
	assert(sonde_region_begin("") == SONDE_REGION_BAD_NAME);
	assert(sonde_region_begin(long_name) == SONDE_REGION_BAD_NAME);
	assert(sonde_region_begin("a") == SONDE_REGION_OK);
	assert(sonde_region_begin("b") == SONDE_REGION_OK);
	assert(sonde_region_set_events("task-clock") == SONDE_REGION_OUT_OF_ORDER);
	assert(sonde_region_end("a") == SONDE_REGION_OUT_OF_ORDER);
	assert(sonde_region_end("b") == SONDE_REGION_OK);
	assert(sonde_region_end("a") == SONDE_REGION_OK);
	assert(sonde_region_read("a", "PAPI_FP_INS", &value) == SONDE_REGION_UNAVAILABLE);
	assert(isnan(value));
	assert(sonde_region_read("a", "cycles", &value) == SONDE_REGION_BAD_NAME);
	assert(sonde_region_read("c", "entries", &value) == SONDE_REGION_BAD_NAME);
	assert(sonde_region_write("/nowhere/file") == SONDE_REGION_FAILED);
	assert(errno == EDOM);
}

static void descend(int depth)
{
	int status = sonde_region_begin("descend");
	assert(status ==
	       (depth <= SONDE_REGION_MAX_DEPTH ? SONDE_REGION_OK : SONDE_REGION_PAST_LIMIT));
	if (depth < 300)
		descend(depth + 1);
	else
		take_faults(5000);
	assert(sonde_region_end("descend") == SONDE_REGION_OK);
}

static void recursion(void)
{
	double faults;
	descend(1);
	assert(sonde_region_read("descend", "page-faults", &faults) == SONDE_REGION_OK);
	printf("%.0f\n", faults);
	assert(sonde_region_write("chosen.sonde") == SONDE_REGION_OK);
}

static void forks(void)
{
	sonde_region_begin("parent");
	if (fork() == 0) {
		assert(sonde_region_end("parent") == SONDE_REGION_OUT_OF_ORDER);
		sonde_region_begin("child");
		take_faults(3000);
		exit(0);
	}
	int status;
	wait(&status);
	assert(status == 0);
}

static void *brief(void *unused)
{
	sonde_region_begin("brief");
	sonde_region_end("brief");
	return unused;
}

static void many_threads(void)
{
	for (int i = 0; i < 300; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, brief, NULL);
		pthread_join(thread, NULL);
	}
}

static void marks(void)
{
	outside();
	sonde_region_begin("I/O, and more");
	inside();
	sonde_region_begin("inner");
	deeper();
	sonde_region_end("inner");
	sonde_region_end("I/O, and more");
	outside();
}

static void pauses(void)
{
	deeper();
	sonde_pause();
	outside();
	usleep(300000);
	if (fork() == 0) {
		outside();
		_exit(0);
	}
	wait(NULL);
	sonde_resume();
	inside();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {{"nested", nested}, {"misuse", misuse},	     {"recursion", recursion},
		      {"forks", forks},	  {"threads", many_threads}, {"marks", marks},
		      {"pauses", pauses}};
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(scenes[0]); i++)
		if (strcmp(scenes[i].name, argv[1]) == 0)
			scenes[i].play();
	return 0;
}
