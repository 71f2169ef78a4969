/* PTRACE_INTERRUPT can end a long read or write early. What can safely be done
 * again is; a write cannot be, since we might be killed halfway through mending it. */
#pragma once

#include "arch/registers.h"
#include "recorder/recorder.h"

/* For a thread at such a stop. *spare_ns is the CPU time for which it should then be left alone. */
MUST_USE struct error *short_call_mend(struct recorder *recorder, uint32_t tid,
				       const struct stopped_thread *thread, uint64_t *spare_ns);
