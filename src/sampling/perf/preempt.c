#include "sampling/perf/preempt.h"

#include <errno.h>
#include <sys/uio.h>

#include "os/procfs.h"

/* Not the whole copy, since other threads write to the variables in it. A thread that runs on
 * changes the inner end first, and one that returns and calls again changes the outer end. */
enum { COMPARED_BYTES = 512 };

struct reading {
	const struct raw_event *event;
	enum live_read state;
};

bool preempt_followed_at_once(const struct raw_event *sample, const struct raw_event *next,
			      struct wake_up wake_up, struct wake_history *history)
{
	// Taking the sample and waking us is the larger part of a prompt preemption.
	enum { SHORT_AT_ONE_IN = 3, LAZY_AFTER = 5 };
	if (next->kind != RAW_SWITCH || next->change != RAW_SWITCH_PREEMPTED ||
	    next->tid != sample->tid || next->time > wake_up.time ||
	    wake_up.wait_ns > (next->time - sample->time) / SHORT_AT_ONE_IN)
		return false;
	history->short_waits = wake_up.wait_ns ? MIN(history->short_waits + 1, LAZY_AFTER) : 0;
	return !wake_up.wait_ns || history->short_waits == LAZY_AFTER;
}

static enum live_read compare_with_copy(const struct raw_event *event)
{
	const struct unwind_memory *copy = &event->sample.memory;
	size_t size = MIN(copy->window_size, COMPARED_BYTES), outer = copy->window_size - size;
	uint8_t live[2 * COMPARED_BYTES];
	struct iovec local = {live, 2 * size};
	struct iovec ends[] = {{(void *)copy->window_addr, size},
			       {(void *)(copy->window_addr + outer), size}};
	ssize_t got = process_vm_readv((pid_t)event->tid, &local, 1, ends, COUNT_OF(ends), 0);
	if (got < 0 && (errno == EPERM || errno == ENOSYS))
		return READ_FORBIDDEN;
	bool is_same = got == (ssize_t)local.iov_len &&
		       (!size || (memcmp(live, copy->window, size) == 0 &&
				  memcmp(live + size, copy->window + outer, size) == 0));
	return is_same ? READ_DONE : READ_FAILED;
}

static size_t fetch(void *context, uint64_t runtime_addr, void *buffer, size_t size)
{
	struct reading *reading = context;
	if (reading->state == READ_NOT_TRIED)
		reading->state = compare_with_copy(reading->event);
	return reading->state == READ_DONE
		       ? procfs_read_memory(reading->event->tid, runtime_addr, buffer, size)
		       : 0;
}

struct error *preempt_unwind(struct sample_unwinder *unwinder, const struct address_space *space,
			     const struct raw_event *event, struct unwind_stack *out,
			     enum live_read *read)
{
	struct reading reading = {event, READ_NOT_TRIED};
	struct raw_sample live = event->sample;
	live.memory.fetch = fetch;
	live.memory.context = &reading;
	TRY(sample_unwind(unwinder, space, &live, out));
	out->is_beyond_copy = reading.state != READ_NOT_TRIED;
	if (out->may_run_script && reading.state == READ_NOT_TRIED)
		reading.state = compare_with_copy(event);
	if (out->may_run_script && reading.state == READ_DONE)
		TRY(sample_add_scripts(unwinder, space, event->tid, out));
	*read = reading.state;
	return *read == READ_DONE || *read == READ_NOT_TRIED
		       ? NULL
		       : sample_unwind(unwinder, space, &event->sample, out);
}
