/* The standard streams: results go to standard output, and all else to standard error. */
#pragma once

#include "base/error.h"

/* Sends the lower layers' log to standard error, at the given level or at that
 * of SONDE_DEBUG, whichever is higher. */
void console_start(unsigned verbosity);

/* One line on standard error, after the program's name, made safe for a terminal. */
void console_message(const char *message);

/* Reports whether everything written to standard output arrived. */
MUST_USE struct error *console_flush_output(void);
