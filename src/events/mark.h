/* Marks, by which a program speaks to a recorder around it.
 *
 * The program briefly maps an empty, executable memory file whose name is the message. The kernel
 * tells the recorder of every such mapping, with its thread and time, in order with the samples. So
 * the two share no channel, and without a recorder nothing happens. */
#pragma once

#include <stdbool.h>

#include "base/bytes.h"
#include "profile/rows.h"

/* False, with errno set, if the kernel refuses. */
bool mark_send(enum profile_mark_kind kind, const char *name);

/* Whether a mapping's path is a mark. *name borrows from it. */
bool mark_parse(const char *path, enum profile_mark_kind *kind, struct bytes *name);
