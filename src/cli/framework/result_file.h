/* Where a command's result goes: the file that its -o names, or standard output. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

/* NULL and "-" stand for it, here and below. */
bool result_file_is_stdout(const char *path);

/* Refuses a path that holds a program or a recording, ours or perf's. Should the command read it
 * from now on, writing it is refused too. */
struct error *result_file_check(const char *path);

/* Has `fill` write the file. A failure leaves an earlier file as it was. Nothing is written after
 * a write has failed, and its error is the one returned. */
struct error *result_file_write(const char *path,
				struct error *(*fill)(void *context, FILE *stream), void *context);
