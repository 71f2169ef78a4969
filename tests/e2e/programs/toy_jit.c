/* A JIT compiler in miniature. It runs one piece of code under three names, for the same
 * time each: "first", then "second" at the same address, then "second" moved elsewhere
 * and "third" in its place. With an argument, its dump stays buffered until the end. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#define PAGE 4096

/* push %rbx; 1: dec %rdi; jnz 1b; pop %rbx; ret */
static const uint8_t code[] = {0x53, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5b, 0xc3};

static const uint8_t eh_frame[] = {
	// CIE "zR", relative addresses; CFA = rsp + 8, and the return address is under it
	20,
	0,
	0,
	0,
	0,
	0,
	0,
	0,
	1,
	'z',
	'R',
	0,
	1,
	0x78,
	16,
	1,
	0x1b,
	0x0c,
	7,
	8,
	0x90,
	1,
	0,
	0,
	// FDE of the 8 bytes before this table; CFA = rsp + 16 from byte 1 to byte 7
	20,
	0,
	0,
	0,
	28,
	0,
	0,
	0,
	0xd8,
	0xff,
	0xff,
	0xff,
	8,
	0,
	0,
	0,
	0,
	0x41,
	0x0e,
	16,
	0x46,
	0x0e,
	8,
	0,
};

static FILE *dump;

static void put(uint64_t value, size_t size)
{
	fwrite(&value, size, 1, dump);
}

static void begin_record(uint32_t kind, size_t body_size)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	put(kind, 4);
	put(16 + body_size, 4);
	put(now.tv_sec * 1000000000 + now.tv_nsec, 8);
}

static void load(uint8_t *place, const char *name, uint32_t line)
{
	memcpy(place, code, sizeof(code));

	begin_record(2, 32 + sizeof("toy.src"));
	put((uintptr_t)place, 8), put(1, 8);
	put((uintptr_t)place, 8), put(line, 4), put(0, 4);
	fwrite("toy.src", sizeof("toy.src"), 1, dump);

	begin_record(4, 24 + sizeof(eh_frame));
	put(sizeof(eh_frame), 8), put(0, 8), put(0, 8);
	fwrite(eh_frame, sizeof(eh_frame), 1, dump);

	begin_record(0, 40 + strlen(name) + 1 + sizeof(code));
	put(getpid(), 4), put(getpid(), 4), put((uintptr_t)place, 8), put((uintptr_t)place, 8);
	put(sizeof(code), 8), put(line, 8);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(code, sizeof(code), 1, dump);
}

static void move(uint8_t *from, uint8_t *to, uint32_t serial)
{
	memcpy(to, from, sizeof(code));
	begin_record(1, 48);
	put(getpid(), 4), put(getpid(), 4), put((uintptr_t)to, 8), put((uintptr_t)from, 8);
	put((uintptr_t)to, 8), put(sizeof(code), 8), put(serial, 8);
}

NOINLINE static void run(uint8_t *place, double seconds)
{
	for (double until = thread_seconds() + seconds; thread_seconds() < until;)
		((void (*)(long))place)(1000000);
}

static int open_dump(int is_buffered)
{
	char name[32];
	snprintf(name, sizeof(name), "jit-%d.dump", getpid());
	dump = fopen(name, "w+");
	if (!dump)
		return 0;
	setvbuf(dump, NULL, is_buffered ? _IOFBF : _IONBF, PAGE);
	put(0x4a695444, 4), put(1, 4), put(40, 4), put(62, 4), put(0, 4), put(getpid(), 4);
	put(0, 8), put(0, 8);
	return mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) != MAP_FAILED;
}

int main(int argc, char **argv)
{
	(void)argv;
	uint8_t *region =
		mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (region == MAP_FAILED || !open_dump(argc > 1))
		return 1;

	load(region + PAGE, "first", 10);
	mprotect(region, 4 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
	run(region + PAGE, 0.4);
	load(region + PAGE, "second", 20);
	run(region + PAGE, 0.2);
	move(region + PAGE, region + 2 * PAGE, 20);
	load(region + PAGE, "third", 30);
	run(region + 2 * PAGE, 0.2);
	run(region + PAGE, 0.4);
	return fclose(dump);
}
