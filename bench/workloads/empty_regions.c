/* Prints the nanoseconds that an empty region takes: the median of several rounds. With
 * BARE_READS set, it times only the two reads of a counter that any region needs. */
#include <linux/perf_event.h>
#include <sonde/region.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 21, REGIONS = 5000 };

static double now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static int open_task_clock(void)
{
	struct perf_event_attr attr = {PERF_TYPE_SOFTWARE, sizeof(attr), PERF_COUNT_SW_TASK_CLOCK,
				       .exclude_kernel = 1};
	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

static int read_twice(int counter)
{
	long long begin, end;
	return read(counter, &begin, sizeof(begin)) < 0 || read(counter, &end, sizeof(end)) < 0;
}

int main(void)
{
	int counter = getenv("BARE_READS") ? open_task_clock() : 0;
	double costs[ROUNDS];
	for (int round = 0; round < ROUNDS; round++) {
		double begin = now_ns();
		for (int i = 0; i < REGIONS; i++)
			if (counter ? read_twice(counter)
				    : sonde_region_begin("empty") || sonde_region_end("empty"))
				return 1;
		costs[round] = (now_ns() - begin) / REGIONS;
	}
	qsort(costs, ROUNDS, sizeof(*costs), compare);
	printf("%.0f\n", costs[ROUNDS / 2]);
	return 0;
}
