/* Moves its own code into other memory at the same address, as huge-page loaders do, and spins.
 *
 *   moves_text HOW
 *
 * HOW is "protect" (fill, then make executable), "late" (make executable, work, then fill), "move"
 * (mremap), "memfd", "whole" (all segments), or "other" (the spinning function's page gets
 * different code). With -DMOVER it is the library that does the moving. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

void move_text(const char *how, char *start, size_t size, char *spare_byte);

#ifdef MOVER

void move_text(const char *how, char *start, size_t size, char *spare_byte)
{
	const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS, writable = PROT_READ | PROT_WRITE;
	char *copy = memcpy(mmap(NULL, size, writable, anonymous, -1, 0), start, size);

	if (!strcmp(how, "other"))
		copy[spare_byte - start] ^= 1;
	if (!strcmp(how, "move")) {
		mprotect(copy, size, PROT_READ | PROT_EXEC);
		mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);
	} else if (!strcmp(how, "memfd")) {
		int fd = memfd_create("text", 0);
		if (write(fd, copy, size) != (ssize_t)size)
			abort();
		mmap(start, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0);
	} else if (!strcmp(how, "late")) {
		mmap(start, size, writable | PROT_EXEC, anonymous | MAP_FIXED, -1, 0);
		while (clock() < CLOCKS_PER_SEC / 3)
			continue;
		memcpy(start, copy, size);
	} else {
		memcpy(mmap(start, size, writable, anonymous | MAP_FIXED, -1, 0), copy, size);
		mprotect(start, size, PROT_EXEC | (strcmp(how, "whole") ? PROT_READ : writable));
	}
}

#else

#define OWN_PAGE __attribute__((noinline, aligned(4096)))

extern char image_start[] __asm__("__executable_start"),
	text_start[] __asm__("_init"), etext[], end[];

OWN_PAGE static void leaf(void)
{
	unsigned long count = 1000000;
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(count));
}

OWN_PAGE static void middle(void)
{
	leaf();
	__asm__ volatile("");
}

/* The recorder has to read the copy from a living process, so the test says when to end. */
OWN_PAGE int main(int argc, char **argv)
{
	int is_whole = !strcmp(argv[argc - 1], "whole");
	char *start = is_whole ? image_start : (char *)((size_t)text_start & ~4095UL);

	move_text(argv[argc - 1], start, ((is_whole ? end : etext) - start + 4095) & ~4095UL,
		  (char *)leaf + 100);
	printf("%d\n", getpid());
	fflush(stdout);
	for (;;)
		middle();
}

#endif
