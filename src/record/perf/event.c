#include "record/perf/event.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>

#include "record/procfs.h"

struct perf_event_attr perf_event_software(enum perf_sw_ids id)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = id,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

int perf_event_open_on(const struct perf_event_attr *attr, uint32_t tid, int cpu)
{
	return syscall(SYS_perf_event_open, attr, (pid_t)tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

struct error *perf_event_refusal(int errnum)
{
	struct error *err = error_system(errnum, "perf_event_open");
	long paranoid = procfs_setting("/proc/sys/kernel/perf_event_paranoid", 0);
	if (errnum == EMFILE)
		return error_advise(err, "it needs a higher 'ulimit -n'");
	if (errnum != EPERM && errnum != EACCES && errnum != ENOSYS)
		return err;
	if (paranoid > 2)
		return error_advise(
			err, "it needs 'sysctl kernel.perf_event_paranoid=2', which is now %ld",
			paranoid);
	return error_advise(
		err,
		"it needs a seccomp profile that allows the call (in Docker, --cap-add PERFMON)");
}
