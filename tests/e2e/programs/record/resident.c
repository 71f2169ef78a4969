/* Memory whose owners are known. Each argument is a step, and each step a function of that name
 * that takes 64 MiB, unless it says otherwise. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP __attribute__((noinline)) static void

enum { SIZE = 64 << 20, HUGE_PAGE = 2 << 20 };

static char *latest;

static char *fresh(size_t size, int advice)
{
	char *start =
		mmap(NULL, size + 2 * HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	start += HUGE_PAGE - (size_t)start % HUGE_PAGE;
	mprotect(start, size, PROT_READ | PROT_WRITE);
	madvise(start, size, advice);
	return latest = start;
}

__attribute__((always_inline)) static inline void touch(volatile char *start, size_t size)
{
	for (size_t at = 0; at < size; at += 4096)
		start[at] = 1;
}

STEP kept(void)
{
	touch(fresh(SIZE, MADV_NOHUGEPAGE), SIZE);
}

STEP passing(void) // differs from kept(), or the compiler would make them one
{
	touch(fresh(SIZE, MADV_NOHUGEPAGE) + 1, SIZE - 1);
}

STEP huge(void) // four times as much
{
	touch(fresh(4 * SIZE, MADV_HUGEPAGE), 4 * SIZE);
}

STEP unmap(void) // frees the latest
{
	munmap(latest, SIZE);
}

STEP by_kernel(void)
{
	(void)!read(open("/dev/zero", O_RDONLY), fresh(SIZE, MADV_NOHUGEPAGE), SIZE);
}

STEP file(void)
{
	int fd = memfd_create("data", 0);
	static char block[1 << 16];
	for (size_t at = 0; at < SIZE; at += sizeof(block))
		(void)!write(fd, block, sizeof(block));
	volatile char *start = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, fd, 0);
	for (size_t at = 0; at < SIZE; at += 4096)
		(void)start[at];
}

STEP child(void) // takes the remaining steps
{
	if (fork()) {
		wait(NULL);
		exit(0);
	}
}

STEP hold(void) // until it reads a line
{
	puts("holding");
	fflush(stdout);
	getchar();
}

int main(int count, char **words)
{
#define NAMED(step)         \
	{                   \
#step, step \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} steps[] = {NAMED(kept),      NAMED(passing), NAMED(huge),  NAMED(unmap),
		     NAMED(by_kernel), NAMED(file),    NAMED(child), NAMED(hold)};
	for (int i = 1; i < count; i++)
		for (size_t step = 0; step < sizeof(steps) / sizeof(*steps); step++)
			if (strcmp(words[i], steps[step].name) == 0)
				steps[step].run();
}
