/* Two processes run generated code at one address, and then the same function of this file.
 * With an argument, each names its code in its perf map. It prints both pids. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define CODE ((void *)0x10000000)

static NOINLINE void shared(void)
{
	SPIN(0.1);
}

static void announce(const char *name)
{
	char path[32];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "a");
	if (map) {
		fprintf(map, "%p 40 %s\n", CODE, name);
		fclose(map);
	}
}

int main(int argc, __attribute__((unused)) char **argv)
{
	// push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret
	static const char count_down[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
	if (mmap(CODE, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != CODE)
		return 1;
	memcpy(CODE, count_down, sizeof(count_down));
	pid_t child = fork();
	if (argc > 1)
		announce(child ? "code of the parent" : "code of the child");
	for (double until = thread_seconds() + 0.1; thread_seconds() < until;)
		((void (*)(long))CODE)(1000000);
	shared();
	if (child) {
		waitpid(child, NULL, 0);
		printf("%d %d\n", getpid(), child);
	}
	return 0;
}
