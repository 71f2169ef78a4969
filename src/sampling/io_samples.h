/* Under --wall, finds the file of each sample that perf_event took in a call of input or output.
 * Its thread has run on since, unlike one that is blocked or stopped. */
#pragma once

#include "os/descriptor_watch.h"
#include "recorder/recorder.h"

/* Gives any sample to the recorder, such a one with its object. */
MUST_USE struct error *io_samples_take(struct descriptor_watch *descriptors,
				       struct recorder *recorder, const struct raw_event *event);
