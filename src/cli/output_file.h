/* The file that a command's -o names. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* Refuses a path that holds a recording. */
struct error *output_file_check(const char *path);

/* Has `fill` write the file. A failure leaves an earlier one as it was. */
struct error *output_file_write(const char *path,
				struct error *(*fill)(void *context, FILE *stream), void *context);
