/* Messages from the lower layers, which may not print. They go to a sink that
 * the command line sets before any thread starts, and nowhere without one. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

enum log_level {
	LOG_NOTICE,    // always shown: what the user needs to know, said once
	LOG_STEPS,     // -v: launch steps
	LOG_FILES,     // -vv: modules and files tried
	LOG_ADDRESSES, // -vvv: each address, with its mapping and provider
};

/* Gets one line without its newline, on any thread. */
typedef void log_sink(const char *message);

void log_configure(log_sink *sink, enum log_level most_detailed);

/* While no other thread runs: changes only the sink, and gives the last. */
log_sink *log_redirect(log_sink *sink);

bool log_enabled(enum log_level level);
PRINTF_LIKE(2, 3) void log_at(enum log_level level, const char *format, ...);
