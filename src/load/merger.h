/* `sonde merge`: many files into one, which reports the same as they do together.
 *
 * Samples are renumbered and packed on all cores and never gathered, so memory follows the tables
 * and not the length of the runs. */
#pragma once

#include "load/input.h"

/* `inputs` are as gather.h wants them. Without the timeline, samples become totals. */
struct error *merger_write(struct input *inputs, size_t count, bool keeps_timeline, int fd,
			   const char *name);
