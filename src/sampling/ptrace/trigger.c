#include "sampling/ptrace/trigger.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "events/perf_open.h"
#include "os/procfs.h"
#include "os/signal_relay.h"
#include "os/thread_file.h"

// Until it rings, the thread has only the copy sampler. After that, each ring costs it 7 µs.
static const uint64_t bell_period_ns = 30 * NS_PER_US;

/* Takes `fd`, and gives it a number above *floor, which becomes that number. */
static int place_above(int fd, int *floor)
{
	if (fd >= 0 && fd <= *floor) {
		AUTO(close) int low = fd;
		fd = fcntl(low, F_DUPFD_CLOEXEC, *floor + 1);
	}
	if (fd >= 0 && !descriptor_can_be_kept(fd)) {
		close(TAKE_FD(fd));
		errno = EMFILE;
	}
	*floor = fd;
	return fd;
}

static bool open_guard(int *ends, int *floor)
{
	if (pipe2(ends, O_CLOEXEC) != 0)
		return false;
	for (int i = 0; i < 2; i++) {
		ends[i] = place_above(ends[i], floor);
		if (ends[i] < 0 || fcntl(ends[i], F_SETSIG, SIGCONT) != 0 ||
		    fcntl(ends[i], F_SETFL, O_ASYNC) != 0)
			return false;
	}
	return true;
}

bool trigger_open(struct trigger *trigger, uint32_t pid, uint32_t tid)
{
	*trigger = (struct trigger){pid, tid, -1, {-1, -1, -1, -1}};
	struct perf_event_attr attr = perf_event_software(PERF_COUNT_SW_CPU_CLOCK);
	attr.sample_period = bell_period_ns;
	attr.disabled = 1;
	int floor = -1;
	if (open_guard(trigger->guard_fds, &floor))
		trigger->fd = place_above(perf_event_open_on(&attr, tid, -1), &floor);
	if (trigger->fd >= 0 && open_guard(trigger->guard_fds + 2, &floor) &&
	    fcntl(trigger->fd, F_SETFL, O_ASYNC) == 0)
		return true;
	int errnum = errno;
	trigger_close(trigger);
	errno = errnum;
	return false;
}

static void aim_guards(struct trigger *trigger, uint32_t pid)
{
	for (size_t i = 0; i < COUNT_OF(trigger->guard_fds); i++)
		fcntl(trigger->guard_fds[i], F_SETOWN, pid);
}

void trigger_close(struct trigger *trigger)
{
	trigger_silence(trigger);
	aim_guards(trigger, 0);
	close_at(&trigger->fd);
	for (size_t i = 0; i < COUNT_OF(trigger->guard_fds); i++)
		close_at(&trigger->guard_fds[i]);
	trigger->fd = -1;
}

static uint64_t read_count(const struct trigger *trigger)
{
	uint64_t count_ns;
	return read(trigger->fd, &count_ns, sizeof(count_ns)) == sizeof(count_ns) ? count_ns : 0;
}

void trigger_set_period(struct trigger *trigger, uint64_t period_ns)
{
	trigger->period_ns = period_ns;
	trigger->count_ns = read_count(trigger);
	ioctl(trigger->fd, PERF_EVENT_IOC_PERIOD, &period_ns);
}

uint64_t trigger_time_left(const struct trigger *trigger)
{
	return trigger->period_ns - (read_count(trigger) - trigger->count_ns) % trigger->period_ns;
}

static void start(struct trigger *trigger, int signal, struct f_owner_ex owner, uint64_t period_ns)
{
	// Nobody owns it while the signal changes, or we might be sent the SIGSTOP.
	trigger_silence(trigger);
	trigger_set_period(trigger, period_ns);
	fcntl(trigger->fd, F_SETSIG, signal);
	fcntl(trigger->fd, F_SETOWN_EX, &owner);
	ioctl(trigger->fd, PERF_EVENT_IOC_ENABLE, 0);
}

void trigger_arm(struct trigger *trigger, uint64_t period_ns)
{
	aim_guards(trigger, trigger->pid);
	start(trigger, SIGSTOP, (struct f_owner_ex){F_OWNER_TID, (pid_t)trigger->tid}, period_ns);
}

void trigger_set_bell(struct trigger *trigger)
{
	start(trigger, SIGNAL_FROM_DESCRIPTOR, (struct f_owner_ex){F_OWNER_PID, getpid()},
	      bell_period_ns);
}

void trigger_silence(struct trigger *trigger)
{
	// This waits for a signal that is being sent, which disabling alone would not.
	fcntl(trigger->fd, F_SETOWN, 0);
	ioctl(trigger->fd, PERF_EVENT_IOC_DISABLE, 0);
}

bool trigger_is_pending(const struct trigger *trigger)
{
	SCOPED(buffer_fini) struct buffer buffer = {0};
	const char *status = procfs_read(trigger->tid, "status", &buffer);
	if (!status)
		return tgkill((pid_t)trigger->pid, (pid_t)trigger->tid, 0) == 0;
	return procfs_status_number(status, "SigPnd:", 16, 0) & 1ULL << (SIGSTOP - 1);
}

void trigger_discard(const struct trigger *trigger)
{
	kill((pid_t)trigger->pid, SIGCONT);
}

void trigger_stand_down(struct trigger *trigger)
{
	aim_guards(trigger, 0);
}
