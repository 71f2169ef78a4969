/* What the names of CPython's own files and functions say. */
#pragma once

#include "base/text/text.h"

#define PYTHON_EVALUATOR "_PyEval_EvalFrameDefault"

/* The start of the names of the frames that `python -X perf` makes for perf. */
#define PYTHON_TRAMPOLINE "py::"

/* For a function in the file that holds the interpreter. That can be a program with code of its
 * own, and there only what is plainly CPython's counts. `module` is the last part of a path. The
 * queue is an extension in most builds, and its frames tell its waits from a lock's. */
static inline bool python_owns(const char *module, const char *function, const char *source)
{
	if (text_starts_with(function, "_queue_SimpleQueue_get"))
		return false;
	return text_starts_with_any(module, ANY_OF("python", "libpython", "platform-python")) ||
	       text_starts_with_any(function, ANY_OF("Py", "_Py", "_TAIL_CALL_")) ||
	       text_has_any(source, ANY_OF("Objects/", "Python/", "Parser/", "Include/"));
}

/* Whether this file's code sleeps on a lock only until there is news: a condition, an event, the
 * end of a thread or a task for a pool. */
static inline bool python_awaits_news(const char *source)
{
	return text_ends_with(source, "/threading.py") ||
	       text_ends_with(source, "/concurrent/futures/thread.py");
}
