/* Error codes and small utilities, for sources that were written for PerfSuite. Link with
 * -lperfsuite. Every function is safe on several threads. */
#ifndef PERFSUITE_H
#define PERFSUITE_H

#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What the functions here and in pshwpc.h return. */
#define PS_SUCCESS 0
#define PS_FAILURE 1
#define PS_NO_MEMORY 2
#define PS_INVALID_ARGUMENT 3
#define PS_NOT_INITIALIZED 4
#define PS_ALREADY_INITIALIZED 5
#define PS_NOT_STARTED 6
#define PS_ALREADY_STARTED 7
#define PS_BAD_CONFIG 8
#define PS_UNAVAILABLE 9
#define PS_CANNOT_WRITE 10

/* Never NULL. */
const char *ps_strerror(int code);

/* Writes "context: " and ps_strerror(code) to standard error. */
void ps_perror(int code, const char *context);

int ps_cpuspeed(double *mhz);

/* The time since some fixed moment, in ticks at the rate of ps_cpuspeed(). ps_rtcinit() is
 * optional. */
int ps_rtcinit(void);
int ps_rtc(unsigned long long *ticks);

/* Of a process, or for 0 of the caller. */
int ps_memusage(pid_t pid, float *virtual_mb, float *resident_mb);

/* Of the machine. */
int ps_dmemusage(float *total_mb, float *used_mb, float *free_mb);

#ifdef __cplusplus
}
#endif

#endif
