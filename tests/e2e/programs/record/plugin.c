/* A library whose work is in a function named by -DNAME=. */
#include <dlfcn.h>

#include "spin.h"

#ifndef NAME
#define NAME plugin_work
#endif

NOINLINE void NAME(double seconds);
void NAME(double seconds)
{
	SPIN(seconds);
}

void run(double seconds);
void run(double seconds)
{
	NAME(seconds);
	KEEP_FRAME();
}

void *open_sibling(const char *name);
void *open_sibling(const char *name)
{
	void *handle = dlopen(name, RTLD_NOW);
	KEEP_FRAME();
	return handle;
}

#ifdef BUSY_CONSTRUCTOR
__attribute__((constructor)) static void construct(void)
{
	SPIN(0.2);
}
#endif
