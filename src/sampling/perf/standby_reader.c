#include "sampling/perf/standby_reader.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { STACK_SIZE = 128 << 10 };

struct start {
	const struct standby_reader *standby;
	pid_t recorder;
};

static int stand_by(void *argument)
{
	const struct start *start = argument;
	const struct standby_reader *standby = start->standby;
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != start->recorder)
		return 0;
	prctl(PR_SET_NAME, "sonde-standby");
	setsid();
	struct pollfd stop = {.fd = standby->first->context->stop_fd, .events = POLLIN};
	while (poll(&stop, 1, standby->interval_ms) <= 0)
		for (struct cpu_reader *reader = standby->first; reader; reader = reader->next)
			cpu_reader_drain_from_outside(reader);
	return 0;
}

/* The process borrows this thread's stack and thread-local variables, and the thread only waits. */
static void *lend_thread(void *standby)
{
	_Alignas(max_align_t) char stack[STACK_SIZE];
	struct start start = {standby, getpid()};
	pid_t pid = clone(stand_by, stack + sizeof(stack), CLONE_VM | CLONE_FILES | CLONE_SIGHAND,
			  &start);
	if (pid > 0)
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, __WCLONE));
	return NULL;
}

void standby_reader_start(struct standby_reader *standby, struct cpu_reader *first, int interval_ms)
{
	*standby = (struct standby_reader){
		.first = first, .interval_ms = interval_ms, .was_tried = true};
	standby->is_started = pthread_create(&standby->parent, NULL, lend_thread, standby) == 0;
}

void standby_reader_join(struct standby_reader *standby)
{
	if (standby->is_started)
		pthread_join(standby->parent, NULL);
}
