/* Runs one piece of generated code under three names in turn, for the same time each. The last
 * line of its perf map begins earlier, and covers the others. It prints its process id. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

/* 1: dec %rdi; jnz 1b; ret */
static const uint8_t code[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};

static void run(FILE *map, uint8_t *place, size_t lead, const char *name)
{
	fprintf(map, "%p %zx %s\n", place - lead, lead + sizeof(code), name);
	fflush(map);
	for (double until = thread_seconds() + 0.4; thread_seconds() < until;)
		((void (*)(long))place)(1000000);
}

int main(void)
{
	char path[32];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	uint8_t *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!map || page == MAP_FAILED)
		return 1;

	uint8_t *place = memcpy(page + 512, code, sizeof(code));
	run(map, place, 0, "first");
	run(map, place, 0, "second");
	run(map, place, 512, "larger");
	printf("%d\n", getpid());
	return fclose(map);
}
