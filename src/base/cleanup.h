/* Cleanup by scope. Initialize such variables where they are declared, and
 * keep goto out of their functions. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

/* AUTO(thing_free) struct thing *t = ...; calls thing_free(t) at the end of the scope. */
#define AUTO(release) __attribute__((cleanup(release##_at)))

/* Lets AUTO(release) be used on a `type *`. Goes in the header, after release's declaration. */
#define DEFINE_AUTO(release, type)                 \
	static inline void release##_at(type **at) \
	{                                          \
		release(*at);                      \
	}

/* SCOPED(thing_fini) struct thing t = {0}; calls thing_fini(&t) at the end of the scope. */
#define SCOPED(fini) __attribute__((cleanup(fini)))

/* Moves a pointer or a descriptor out of an AUTO variable. */
#define TAKE(var)                           \
	({                                  \
		__auto_type taken_ = (var); \
		(var) = NULL;               \
		taken_;                     \
	})
#define TAKE_FD(var)                \
	({                          \
		int taken_ = (var); \
		(var) = -1;         \
		taken_;             \
	})

/* AUTO(free), for any pointer from the heap. */
static inline void free_at(void *at)
{
	free(*(void **)at);
}

/* AUTO(close), for a descriptor that was only read; negative is none. */
static inline void close_at(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
