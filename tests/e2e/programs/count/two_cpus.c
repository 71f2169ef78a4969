/* Takes 6,000 page faults on the CPU of its first argument, and 2,000 on that of its second. */
#include <sched.h>

#include "faults.h"
#include "spin.h"

static void move_to(const char *cpu)
{
	cpu_set_t set;
	CPU_ZERO(&set);
	CPU_SET(atoi(cpu), &set);
	if (sched_setaffinity(0, sizeof(set), &set) != 0)
		abort();
}

NOINLINE static void on_first(void)
{
	take_faults(6000);
}

NOINLINE static void on_second(void)
{
	take_faults(2000);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	move_to(argv[1]);
	on_first();
	move_to(argv[2]);
	on_second();
	return 0;
}
