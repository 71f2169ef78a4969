/* Calls through every kind of stub: lazily bound, by a GOT entry, and to an indirect function. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int plain(void)
{
	return 1;
}

__attribute__((used)) static int (*choose(void))(void)
{
	return plain;
}

int chosen(void) __attribute__((ifunc("choose")));

pid_t (*volatile taken)(void);

int main(int argc, char **argv)
{
	taken = getpid;
	puts(argv[0]);
	if (argc > 5)
		abort();
	return chosen() + getpid() + getppid();
}
