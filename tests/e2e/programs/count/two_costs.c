/* The time is in one function, and the page faults in two others, 3 to 1. */
#include "faults.h"
#include "spin.h"

NOINLINE static void computes(void)
{
	SPIN(0.3);
}

NOINLINE static void faults_much(void)
{
	take_faults(1500);
}

NOINLINE static void faults_little(void)
{
	take_faults(500);
}

int main(void)
{
	for (int i = 0; i < 20; i++) {
		faults_much();
		faults_little();
	}
	computes();
	return 0;
}
