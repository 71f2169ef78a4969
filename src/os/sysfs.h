/* The kernel's small text files, in /sys and /proc. */
#pragma once

#include <stdint.h>

#include "base/macros.h"

struct sysfs_value {
	char text[4096];
};

/* The start of the file at the formatted path, without a last newline; empty if it is not there. */
PRINTF_LIKE(1, 2) struct sysfs_value sysfs_read(const char *format, ...);

/* The number that a value begins with, times its K, M or kB. */
uint64_t sysfs_amount(const char *text);

/* What follows the colon on the line for `key`, in a file such as /proc/meminfo; or "". */
struct sysfs_value sysfs_field(const char *text, const char *key);
