/* Prints the nanoseconds that an empty region takes: the median of several rounds. */
#include <sonde/region.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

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

int main(void)
{
	double costs[ROUNDS];
	for (int round = 0; round < ROUNDS; round++) {
		double begin = now_ns();
		for (int i = 0; i < REGIONS; i++)
			if (sonde_region_begin("empty") || sonde_region_end("empty"))
				return 1;
		costs[round] = (now_ns() - begin) / REGIONS;
	}
	qsort(costs, ROUNDS, sizeof(*costs), compare);
	printf("%.0f\n", costs[ROUNDS / 2]);
	return 0;
}
