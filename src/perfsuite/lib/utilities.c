/* libperfsuite, with its Fortran subroutines at the end. */
#include <pthread.h>
#include <stdio.h>
#include <sys/sysinfo.h>

#include "base/clock.h"
#include "events/machine.h"
#include "os/procfs.h"
#include "perfsuite.h"
#include "perfsuite/lib/fortran_text.h"

static const double bytes_per_mb = 1 << 20;

const char *ps_strerror(int code)
{
	static const char *const messages[] = {
		[PS_SUCCESS] = "no error",
		[PS_FAILURE] = "the call failed; PS_DEBUG=1 says why",
		[PS_NO_MEMORY] = "out of memory",
		[PS_INVALID_ARGUMENT] = "an argument is not valid",
		[PS_NOT_INITIALIZED] = "ps_hwpc_init has not been called",
		[PS_ALREADY_INITIALIZED] = "ps_hwpc_init has been called already",
		[PS_NOT_STARTED] = "this thread is not measuring",
		[PS_ALREADY_STARTED] = "this thread is measuring already",
		[PS_BAD_CONFIG] = "the configuration is missing or wrong; PS_DEBUG=1 says where",
		[PS_UNAVAILABLE] = "that cannot be measured here; PS_DEBUG=1 says why",
		[PS_CANNOT_WRITE] = "the report cannot be written; PS_DEBUG=1 says why",
	};
	return (unsigned)code < COUNT_OF(messages) ? messages[code] : "unknown error code";
}

void ps_perror(int code, const char *context)
{
	dprintf(STDERR_FILENO, "%s%s%s\n", context ?: "", context && *context ? ": " : "",
		ps_strerror(code));
}

static double megahertz;

static void find_megahertz(void)
{
	SCOPED(machine_fini) struct machine machine = {0};
	error_free(machine_describe(&machine));
	megahertz = machine.mhz;
}

int ps_rtcinit(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, find_megahertz);
	return megahertz > 0 ? PS_SUCCESS : PS_UNAVAILABLE;
}

int ps_cpuspeed(double *mhz)
{
	int status = mhz ? ps_rtcinit() : PS_INVALID_ARGUMENT;
	if (status == PS_SUCCESS)
		*mhz = megahertz;
	return status;
}

int ps_rtc(unsigned long long *ticks)
{
	int status = ticks ? ps_rtcinit() : PS_INVALID_ARGUMENT;
	if (status == PS_SUCCESS)
		*ticks = (unsigned long long)((long double)clock_now() * megahertz / NS_PER_US);
	return status;
}

int ps_memusage(pid_t pid, float *virtual_mb, float *resident_mb)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	const char *pages = procfs_read(pid ?: getpid(), "statm", &buffer);
	if (!pages || !virtual_mb || !resident_mb)
		return PS_INVALID_ARGUMENT;
	char *rest;
	double mb_per_page = getpagesize() / bytes_per_mb;
	*virtual_mb = (double)strtoull(pages, &rest, 10) * mb_per_page;
	*resident_mb = (double)strtoull(rest, NULL, 10) * mb_per_page;
	return PS_SUCCESS;
}

int ps_dmemusage(float *total_mb, float *used_mb, float *free_mb)
{
	struct sysinfo system;
	if (!total_mb || !used_mb || !free_mb || sysinfo(&system) != 0)
		return PS_INVALID_ARGUMENT;
	*total_mb = (double)system.totalram * system.mem_unit / bytes_per_mb;
	*free_mb = (double)system.freeram * system.mem_unit / bytes_per_mb;
	*used_mb = *total_mb - *free_mb;
	return PS_SUCCESS;
}

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void psf_perror_(const int *code, const char *context, unsigned length)
{
	AUTO(free) char *text = fortran_text_copy(context, length);
	ps_perror(*code, text);
}

void psf_cpuspeed_(double *mhz, int *status)
{
	*status = ps_cpuspeed(mhz);
}

void psf_rtcinit_(int *status)
{
	*status = ps_rtcinit();
}

void psf_rtc_(unsigned long long *ticks, int *status)
{
	*status = ps_rtc(ticks);
}

void psf_memusage_(const int *pid, float *virtual_mb, float *resident_mb, int *status)
{
	*status = ps_memusage(*pid, virtual_mb, resident_mb);
}

void psf_dmemusage_(float *total_mb, float *used_mb, float *free_mb, int *status)
{
	*status = ps_dmemusage(total_mb, used_mb, free_mb);
}
