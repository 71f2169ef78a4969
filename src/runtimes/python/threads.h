/* Finds the thread states of CPython that a native thread is running: those with an anchor in its
 * stack. That holds after a fork and in a container, where their thread ids mislead. There are
 * several only when one interpreter has called another. */
#pragma once

#include "runtimes/scripts/interpreter.h"

/* As `read` and `free_cache` of an interpreter. */
bool python_read_thread(const struct interpreter *interpreter, struct script_walk *walk);
void python_free_cache(void *cache);
