#include "os/ticker.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "base/containers/hash.h"

/* Setting the timer also clears its last tick. */
static void arm(struct ticker *ticker, uint64_t now)
{
	uint64_t from = now - ticker->due_at < ticker->period_ns / 2 ? ticker->due_at : now;
	ticker->due_at = from + ticker->period_ns * 3 / 4 + hash_u64(now) % (ticker->period_ns / 2);
	struct itimerspec once = {.it_value = clock_timespec(ticker->due_at)};
	timerfd_settime(ticker->fd, TFD_TIMER_ABSTIME, &once, NULL);
}

struct error *ticker_open(struct ticker *ticker, uint64_t period_ns, int epoll_fd)
{
	*ticker = (struct ticker){.fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
				  .period_ns = period_ns};
	struct epoll_event wanted = {.events = EPOLLIN, .data.fd = ticker->fd};
	if (ticker->fd < 0 ||
	    (epoll_fd >= 0 && epoll_ctl(epoll_fd, EPOLL_CTL_ADD, ticker->fd, &wanted) != 0))
		return error_system(errno, "timerfd");
	arm(ticker, clock_now());
	return NULL;
}

void ticker_close(struct ticker *ticker)
{
	close_at(&ticker->fd);
}

void ticker_run(struct ticker *ticker, bool runs)
{
	if (runs == (ticker->due_at != UINT64_MAX))
		return;
	ticker->due_at = runs ? 0 : UINT64_MAX;
	if (runs)
		arm(ticker, clock_now());
	else
		timerfd_settime(ticker->fd, 0, &(struct itimerspec){0}, NULL);
}

bool ticker_is_due(struct ticker *ticker)
{
	uint64_t now = clock_now();
	if (ticker->fd < 0 || now < ticker->due_at)
		return false;
	arm(ticker, now);
	return true;
}
