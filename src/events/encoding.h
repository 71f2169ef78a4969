/* From an event's name to the kernel's counters, on each kind of core. */
#pragma once

#include "events/event.h"

/* Fills in an event that has only its name and domain, and may change both. Its texts go into
 * `text`. */
MUST_USE struct error *event_encode(struct event *event, struct arena *text);
