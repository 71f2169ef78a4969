/* The CPU's own event names, from libpfm4. The library is loaded on first use, so that nothing else
 * pays for its tables. Any thread may call these. */
#pragma once

#include "base/text/suggest.h"
#include "events/event.h"

/* Why no native name can be looked up, or NULL. */
const char *native_events_missing(void);

/* libpfm4's name for this CPU, or NULL if it does not know it. */
const char *native_events_model(void);

/* Changes *domain only if the name has a modifier for it. ERROR_NOT_FOUND says that there is no
 * such event, and any other error that its unit masks or modifiers are wrong. */
MUST_USE struct error *native_event_encode(const char *name, struct event_term *out,
					   enum event_domain *domain);

void native_events_offer(struct suggestions *nearest);
