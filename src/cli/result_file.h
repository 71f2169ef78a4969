/* Where a command's result goes: the file that its -o names, or standard output. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* Refuses a path that holds a recording, ours or perf's. */
struct error *result_file_check(const char *path);

/* Has `fill` write the file, or with a NULL path standard output. A failure leaves an earlier file
 * as it was. Nothing is written after a write has failed, and its error is the one returned. */
struct error *result_file_write(const char *path,
				struct error *(*fill)(void *context, FILE *stream), void *context);
