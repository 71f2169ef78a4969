/* Regions: named, nested parts of a program, timed and counted for each thread.
 *
 *	sonde_region_begin("solve");
 *	...
 *	sonde_region_end("solve");
 *
 * Nothing needs setting up. At exit the counts go to PROGRAM-regions.sonde, which `sonde report`
 * reads. Any thread may make any call, but not from a signal handler. A forked child starts afresh.
 * Calls return SONDE_REGION_OK or another status, leave errno alone, and never print or exit.
 *
 * The environment is read at the first call:
 *	SONDE_REGION_EVENTS  what to count, as for `sonde stat -e`, whatever the program chose
 *	SONDE_REGION_OUTPUT  the file, or folder/, that is written at exit; empty for none
 *	SONDE_REGION_MARKS   1 for marks, as after sonde_region_set_marks(1) */
#ifndef SONDE_REGION_H
#define SONDE_REGION_H

#include <sonde/error.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SONDE_REGION_MAX_NAME 200    /* bytes */
#define SONDE_REGION_MAX_DEPTH 128   /* deeper regions count only as part of those around them */
#define SONDE_REGION_MAX_PATHS 65536 /* in one thread */

enum sonde_region_status {
	SONDE_REGION_OK = 0,
	SONDE_REGION_BAD_NAME = 1,     /* of a region or an event */
	SONDE_REGION_OUT_OF_ORDER = 2, /* the call has changed nothing */
	SONDE_REGION_UNAVAILABLE = 3,  /* the event cannot be counted here */
	SONDE_REGION_PAST_LIMIT = 4,
	SONDE_REGION_FAILED = 5 /* no memory, or a system call failed */
};

/* Enters a region inside the calling thread's open one, if any. The name is copied. Unless the name
 * is bad, end the region even if this fails. */
SONDE_API int sonde_region_begin(const char *name);

/* `name` must be that of the calling thread's innermost open region. */
SONDE_API int sonde_region_end(const char *name);

/* Chooses the events, before any region has begun. The default is
 * "task-clock,page-faults,cycles,instructions". Wall time is always measured. */
SONDE_API int sonde_region_set_events(const char *events);

/* The calling thread's sum over its ended visits to regions of this name. `event` is one of those
 * chosen, "wall-time" or "entries". Times are in seconds. On failure *value is NaN. */
SONDE_API int sonde_region_read(const char *name, const char *event, double *value);

/* Writes the ended visits of all threads now, to a file or a folder/; NULL or "" is the usual
 * place. After that, nothing is written at exit unless SONDE_REGION_OUTPUT asks for it. */
SONDE_API int sonde_region_write(const char *path);

/* With marks on, each begin and end is also told to a `sonde record` around the program, so that
 * its reports can take --region. A mark costs several system calls. */
SONDE_API void sonde_region_set_marks(int on);

/* Tell a `sonde record` around the program to drop this process's samples from now on, or to keep
 * them again. Without one they do nothing. Regions go on counting. */
SONDE_API int sonde_pause(void);
SONDE_API int sonde_resume(void);

/* One line on the calling thread's last failure. Valid until its next call. */
SONDE_API const char *sonde_region_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
