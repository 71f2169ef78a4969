/* short_processes COUNT: runs itself so many times, one after another, to do nothing. */
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
		pid_t child;
		if (posix_spawn(&child, argv[0], NULL, NULL, (char *[]){argv[0], NULL}, NULL) != 0)
			return 1;
		waitpid(child, NULL, 0);
	}
	return 0;
}
