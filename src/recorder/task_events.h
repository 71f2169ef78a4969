/* The kernel's records of forks, execs, exits and mappings, whose layout is the same for every perf
 * event: ours, and those in a perf.data. */
#pragma once

#include "base/io/cursor.h"
#include "recorder/raw_event.h"

/* `body` follows the record's header. It sets all of a zeroed event but the time, which borrows
 * from the record. False for a record of another type, or one that is malformed. */
bool task_event_decode(uint32_t type, uint16_t misc, struct cursor body, struct raw_event *out);
