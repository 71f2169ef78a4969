// Throws through two frames with destructors, each of which resumes the exception.
#include "trap.h"

static volatile int destroyed;

struct Guard {
	~Guard()
	{
		destroyed = destroyed + 1;
	}
};

__attribute__((noinline)) static void thrower(int value)
{
	Guard guard;
	if (value)
		throw value;
}

__attribute__((noinline)) static void via(int value)
{
	Guard guard;
	thrower(value);
}

__attribute__((noinline)) static void catcher()
{
	try {
		via(1);
	} catch (int) {
	}
}

int main()
{
	catcher(); // the first throw sets up much that need not be stepped
	TRAP();
	catcher();
	TRAP();
}
