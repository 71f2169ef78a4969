#include "events/perf_open.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>

#include "os/sysfs.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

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
	return perf_event_open_in_group(attr, tid, cpu, -1);
}

int perf_event_open_in_group(const struct perf_event_attr *attr, uint32_t tid, int cpu,
			     int leader_fd)
{
	return syscall(SYS_perf_event_open, attr, (pid_t)tid, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);
}

int perf_event_open_on_cpu(const struct perf_event_attr *attr, int cgroup_fd, int cpu)
{
	return syscall(SYS_perf_event_open, attr, cgroup_fd, cpu, -1,
		       PERF_FLAG_FD_CLOEXEC | (cgroup_fd < 0 ? 0 : PERF_FLAG_PID_CGROUP));
}

int perf_event_probe(const struct perf_event_attr *attr, uint32_t tid)
{
	struct perf_event_attr idle = *attr;
	idle.disabled = 1;
	AUTO(close) int fd = perf_event_open_on(&idle, tid, -1);
	return fd < 0 ? errno : 0;
}

bool perf_event_may_enter_kernel(void)
{
	struct perf_event_attr attr = perf_event_software(PERF_COUNT_SW_DUMMY);
	attr.exclude_kernel = 0;
	return perf_event_probe(&attr, 0) == 0;
}

bool perf_event_is_privileged(void)
{
	return perf_event_paranoid() > 1 && perf_event_may_enter_kernel();
}

bool perf_event_has_hardware(void)
{
	struct perf_event_attr attr = {.type = PERF_TYPE_HARDWARE,
				       .size = sizeof(attr),
				       .config = PERF_COUNT_HW_CPU_CYCLES,
				       .exclude_kernel = 1,
				       .exclude_hv = 1};
	return perf_event_probe(&attr, 0) == 0;
}

long perf_event_paranoid(void)
{
	return strtol(sysfs_read(PARANOID).text, NULL, 10);
}

struct error *perf_event_refusal(int errnum)
{
	struct error *err = error_system(errnum, "perf_event_open");
	long paranoid = perf_event_paranoid();
	if (errnum == EMFILE)
		return error_advise(err, "it needs a higher 'ulimit -n'");
	if (access(PARANOID, F_OK) != 0 && (errnum == ENOSYS || errnum == ENODEV))
		return error_advise(err, "it needs a kernel with CONFIG_PERF_EVENTS");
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

static bool is_denial(int errnum)
{
	return errnum == EACCES || errnum == EPERM;
}

struct error *perf_event_explain(const struct perf_event_attr *attr, uint32_t tid, int errnum)
{
	struct perf_event_attr harmless = perf_event_software(PERF_COUNT_SW_DUMMY);
	int general = errnum == EMFILE ? errnum : perf_event_probe(&harmless, 0);
	if (general)
		return perf_event_refusal(general);
	if (tid && is_denial(perf_event_probe(&harmless, tid)))
		return error_new(ERROR_UNSUPPORTED, "the process is another user's, or privileged");
	bool is_hardware = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
			   attr->type == PERF_TYPE_RAW;
	if (is_hardware && !perf_event_has_hardware())
		return error_new(ERROR_UNSUPPORTED, "this machine offers no hardware counters");
	if (is_denial(errnum) && !attr->exclude_kernel && !perf_event_may_enter_kernel())
		return error_new(ERROR_UNSUPPORTED,
				 "counting in the kernel needs "
				 "'sysctl kernel.perf_event_paranoid=1', which is now %ld",
				 perf_event_paranoid());
	if (errnum == ENOENT || errnum == ENODEV)
		return error_new(ERROR_UNSUPPORTED, "this processor or kernel lacks the event");
	if (errnum == EINVAL || errnum == EOPNOTSUPP)
		return error_new(ERROR_UNSUPPORTED, "the kernel cannot %s it for one program%s",
				 attr->sample_period ? "sample" : "count",
				 attr->exclude_kernel || attr->exclude_user ? " in one domain"
									    : "");
	return error_system(errnum, "perf_event_open");
}
