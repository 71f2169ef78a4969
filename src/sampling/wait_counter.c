#include "sampling/wait_counter.h"

enum {
	SHORTEST_CLASS_BITS = 16, // few waits under 65 microseconds last long enough to be read
	SURE_PERIODS = 2,	  // a tick finds each wait of this length
	LEAST_TRAIN = 8,
};

static bool is_stopping(const struct sampler_host *host)
{
	return host->maps || host->options->sampler == SAMPLER_STOP;
}

/* Of the waits that are within a factor of two of the latest. */
static uint32_t *missed_alike(struct wait_counter *counter)
{
	uint64_t length = (counter->ended_at - counter->began_at) >> SHORTEST_CLASS_BITS;
	return &counter->missed[length ? MIN(64 - __builtin_clzll(length), WAIT_LENGTH_CLASSES - 1)
				       : 0];
}

/* A stack that was read after the wait's end is of a later one. */
static bool has_own_stack(const struct wait_counter *counter)
{
	return counter->read_at && (!counter->ended_at || counter->read_at <= counter->ended_at);
}

void wait_counter_begin(struct wait_counter *counter, uint64_t time)
{
	counter->began_at = time;
	counter->read_at = counter->ended_at = 0;
	counter->is_counted = counter->was_cut; // then it only goes on
}

void wait_counter_end(struct wait_counter *counter, const struct sampler_host *host, uint64_t time)
{
	counter->ended_at = MAX(time, counter->began_at);
	if (!has_own_stack(counter))
		*missed_alike(counter) += !is_stopping(host);
	// To stop a process's leader, the tracer wakes all its threads.
	else if (counter->leader && is_stopping(host))
		counter->was_cut = host->stopped_until(host->sink.context, counter->leader) >=
				   counter->began_at;
}

void wait_counter_report(struct wait_counter *counter, const struct sampler_host *host,
			 uint64_t time, struct raw_wait *wait)
{
	bool is_own = has_own_stack(counter);
	wait->length_ns = is_own ? time - MIN(counter->began_at, time) : 0;
	wait->count = is_own && !counter->is_counted;
	counter->is_counted = true;
	wait->flags = is_stopping(host) ? PROFILE_WAIT_LOWER_BOUND : 0;
	if (!counter->ended_at || is_stopping(host))
		return;
	// In a train of short waits, a later one's stack is as fair a draw.
	uint32_t *missed = missed_alike(counter);
	bool is_short = counter->ended_at - counter->began_at < SURE_PERIODS * host->period_ns;
	if (*missed || is_short)
		wait->flags = PROFILE_WAIT_ESTIMATED;
	if (is_own || (is_short && *missed >= LEAST_TRAIN)) {
		wait->count += *missed;
		*missed = 0;
	}
}

void wait_counter_forget_missed(struct wait_counter *counter)
{
	memset(counter->missed, 0, sizeof(counter->missed));
}
