/* Counts events in a part of a program, or profiles it, for sources that were written for
 * PerfSuite. Link with -lpshwpc or -lpshwpc_r, which are one library.
 *
 * One thread calls ps_hwpc_init(). Then any thread may start, suspend and stop a measurement of its
 * own, which covers no other thread. PS_HWPC_CONFIG says what is measured, as it does for psrun.
 *
 * Every call returns PS_SUCCESS or a code of perfsuite.h, and one that is out of order changes
 * nothing. With PS_DEBUG=1, the cause of a failure goes to standard error. No signal handler is
 * installed, and no call may be made from one. */
#ifndef PSHWPC_H
#define PSHWPC_H

#include "perfsuite.h"

#ifdef __cplusplus
extern "C" {
#endif

int ps_hwpc_init(void);

/* Begins from zero, or goes on after ps_hwpc_suspend(). */
int ps_hwpc_start(void);
int ps_hwpc_suspend(void);

/* Goes back to zero, and stays running or suspended. */
int ps_hwpc_reset(void);

/* The counts so far, in the order of the configuration; -1 for an event that is unavailable.
 * A profile has none. */
int ps_hwpc_read(long long *values);
int ps_hwpc_numevents(int *count);

/* The names are the library's, and last until ps_hwpc_shutdown(). */
int ps_hwpc_eventnames(char ***names);

/* Writes PREFIX.PID.xml or, once several threads measure, PREFIX.THREAD.PID.HOST.xml. For a NULL or
 * empty prefix it takes PS_HWPC_FILE, or else the program's name. No file is overwritten. */
int ps_hwpc_xml_write(const char *prefix);

/* The same, and ends the measurement. If the file cannot be written, it is only suspended. */
int ps_hwpc_stop(const char *prefix);

/* Drops the measurements of all threads. ps_hwpc_init() may follow. */
int ps_hwpc_shutdown(void);

/* Initializes, starts, and stops and shuts down when the calling thread calls exit(). */
int ps_hwpc_psrun(void);

#ifdef __cplusplus
}
#endif

#endif
