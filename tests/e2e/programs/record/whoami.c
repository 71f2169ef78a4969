/* Prints its effective user, its arguments, and one variable. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	printf("%d", geteuid());
	for (int i = 1; i < argc; i++)
		printf(" %s", argv[i]);
	printf(" %s\n", getenv("LANG"));
}
