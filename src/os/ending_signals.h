/* The signals that would end this process, as events, for a command that must tidy up first. */
#pragma once

#include <poll.h>

/* From now on they, a resize and SIGTSTP arrive only within ending_signals_wait. Those that were
 * ignored stay so. Call it before any lasting thread starts, and after the last program has.
 * `job` is a process group that is suspended with us, or 0. */
void ending_signals_catch(int job);

/* Does what SIGTSTP asks for, and returns once we are continued. */
void ending_signals_suspend(void);

/* As poll without a time limit. Gives the signal that has come, or 0. */
int ending_signals_wait(struct pollfd *watched, unsigned count);
