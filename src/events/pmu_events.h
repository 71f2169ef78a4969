/* Events as the kernel describes them in /sys: msr/tsc/, or cpu/event=0x3c,umask=1,inv/. */
#pragma once

#include "events/event.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

/* `folder` holds a folder for each PMU. ERROR_NOT_FOUND says that this one is not among them. */
MUST_USE struct error *pmu_event_encode(const char *folder, const char *name,
					struct event_term *out);
