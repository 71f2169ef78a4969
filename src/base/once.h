/* Work that is done on first use, by one thread. Unlike with pthread_once, it can
 * have arguments. Zeroed, it has not been done; it needs no clean-up. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/macros.h"

struct once {
	pthread_mutex_t lock;
	atomic_bool done;
};

/* True for the one caller that is to do the work, and then call once_end. Others wait for it. */
static inline bool once_begin(struct once *once)
{
	if (LIKELY(once->done))
		return false;
	pthread_mutex_lock(&once->lock);
	if (!once->done)
		return true;
	pthread_mutex_unlock(&once->lock);
	return false;
}

static inline void once_end(struct once *once)
{
	once->done = true;
	pthread_mutex_unlock(&once->lock);
}
