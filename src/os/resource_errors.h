/* A file of /proc that cannot be read usually means that its process is gone, and is no error. But
 * it can also mean that we ran out of descriptors or memory, and then the result has holes. That is
 * remembered here, for the whole process, so that the result can say so. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Whether `errnum` tells of a shortage. Any thread may call these. */
bool resource_errors_remember_errno(int errnum);
void resource_errors_remember(const struct error *err);

struct resource_error {
	const char *reason, *text, *advice; // as for a note of the profile
};

/* The latest one, or NULL. */
const struct resource_error *resource_errors_latest(void);
