#include "sampling/perf/cpu_reader.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/schedstat.h"
#include "recorder/stack_builder.h"

enum {
	// In parts and in multiples of the ring. A full queue lets the ring overflow, which is
	// counted.
	QUEUE_WAKES_AT_ONE_IN = 8,
	QUEUE_FULL_AT = 8,
	SAMPLE_HEAD_BYTES = 256, // all but its copy of the stack
	PREFETCHED_BYTES = 4 << 10,
	// Look-ups for code without tables can demangle names, which recurses.
	THREAD_STACK_SIZE = 1 << 20,
};

// Reads may run this far ahead of their share of the time, so that a short burst is read whole.
// Of the program's time. Without a read, a sample of an interpreter says next to nothing.
enum { SCRIPT_READ_PERCENT = 2 };
// While a program takes huge pages, it takes many gigabytes a second.
enum { HUGE_PAGE_READ_PERCENT = 20 };
static const uint64_t longest_read_debt_ns = 20 * NS_PER_MS;

struct error *cpu_reader_new(const struct reader_context *context, struct cpu_rings *rings,
			     struct cpu_reader **out)
{
	AUTO(free) uint8_t *spare = malloc(UINT16_MAX);
	*out = spare ? malloc(sizeof(**out)) : NULL;
	if (!*out)
		return error_no_memory();
	**out = (struct cpu_reader){.context = context,
				    .rings = rings,
				    .lock = PTHREAD_MUTEX_INITIALIZER,
				    .spare = TAKE(spare),
				    .prober = {.recorder = context->recorder,
					       .sites = context->sites,
					       .attr = &context->events->probe_attr,
					       .rings = rings,
					       .ticker = {.fd = -1, .due_at = UINT64_MAX}}};
	return NULL;
}

void cpu_reader_free(struct cpu_reader *reader)
{
	if (reader->has_thread)
		pthread_join(reader->thread, NULL);
	call_prober_close(&reader->prober);
	event_queue_fini(&reader->filling);
	event_queue_fini(&reader->taken);
	sample_unwinder_fini(&reader->unwinder);
	error_free(reader->failure);
	free(reader->spare);
	free(reader);
}

/* Whether the only record after the sample, of `size` bytes, says that we have preempted it. */
static bool is_frozen(struct cpu_reader *reader, const struct raw_event *sample, size_t size)
{
	struct ring rest = reader->rings->samples;
	rest.tail += size;
	struct perf_event_header header;
	uint64_t spare[8];
	size_t next_size = ring_peek(&rest, &header);
	struct raw_event next;
	enum event_role role;
	return next_size && next_size <= sizeof(spare) && rest.tail + next_size == rest.head &&
	       perf_events_decode(reader->context->events,
				  ring_record(&rest, next_size, (uint8_t *)spare), &next, &role) &&
	       preempt_followed_at_once(sample, &next, reader->wake_up, &reader->wakes);
}

/* Touches have an allowance of their own, or a burst of them would leave the clock no reads. */
static uint64_t *debt_for(struct cpu_reader *reader, const struct queued_event *queued)
{
	if (!role_is_touch(queued->role))
		return &reader->read_debt_until;
	return queued->event.sample.is_huge_page ? &reader->huge_debt_until
						 : &reader->touch_debt_until;
}

static struct error *read_live(struct cpu_reader *reader, const struct address_space *space,
			       struct queued_event *queued, struct unwind_stack *stack)
{
	uint64_t began_at = clock_now();
	TRY(preempt_unwind(&reader->unwinder, space, &queued->event, stack, &queued->read));
	if (queued->read != READ_DONE)
		return NULL;
	uint64_t now = clock_now();
	rate_limit_observe(&reader->rate_limit, now - began_at);
	unsigned percent = reader->context->read_percent;
	if (stack->may_run_script)
		percent = MAX(percent, SCRIPT_READ_PERCENT);
	if (queued->event.sample.is_huge_page)
		percent = MAX(percent, HUGE_PAGE_READ_PERCENT);
	uint64_t *debt_until = debt_for(reader, queued);
	*debt_until = MAX(*debt_until, began_at) + rate_limit_period(&reader->rate_limit, percent);

	struct ring latest = reader->rings->samples;
	ring_refresh(&latest);
	if (latest.head == reader->rings->samples.head) {
		queued->event.time = now;
		return NULL;
	}
	queued->read = READ_FAILED;
	return sample_unwind(&reader->unwinder, space, &queued->event.sample, stack);
}

static struct error *unwind_ahead(struct cpu_reader *reader, struct queued_event *queued,
				  size_t record_size, struct unwind_stack *stack)
{
	struct raw_event *event = &queued->event;
	const struct address_space *space =
		recorder_address_space(reader->context->recorder, event->pid);
	if (!space)
		return NULL;
	if (queued->read == READ_FAILED &&
	    event->time + longest_read_debt_ns < *debt_for(reader, queued))
		queued->read = READ_SKIPPED;
	if (queued->read == READ_FAILED && is_frozen(reader, event, record_size))
		TRY(read_live(reader, space, queued, stack));
	else if (!space->jit &&
		 !space->covered.count) // whose code the recorder knows up to each sample's moment
		TRY(sample_unwind(&reader->unwinder, space, &event->sample, stack));
	else
		return NULL;
	stack_take_fingerprint(stack);
	event->sample.stack = stack;
	return NULL;
}

/* Estimates of kernel time are read like ticks, where those are. */
static bool is_for_live_read(const struct cpu_reader *reader, const struct queued_event *queued)
{
	bool is_estimate = queued->role == ROLE_FAULT_END || queued->role == ROLE_SCOUT ||
			   (queued->role == ROLE_PROBE && queued->event.sample.weight);
	return queued->role == ROLE_PREEMPT || queued->role == ROLE_TOUCH_PREEMPT ||
	       (is_estimate && reader->context->events->is_preempting);
}

static bool is_scout_miss(struct cpu_reader *reader, const struct queued_event *queued,
			  bool *is_urgent)
{
	enum { MISSES_A_WAKE = 128 };
	if (queued->role != ROLE_SCOUT || queued->event.kind != RAW_SAMPLE ||
	    queued->event.sample.is_huge_page)
		return false;
	*is_urgent |= ++reader->scout_misses % MISSES_A_WAKE == 0;
	return true;
}

/* Takes the ring's oldest record. *is_urgent is set for one that the recorder should see soon. */
static struct error *move_record(struct cpu_reader *reader, size_t size, bool may_unwind,
				 bool *is_urgent)
{
	struct ring *ring = &reader->rings->samples;
	struct queued_event queued = {0};
	struct unwind_stack stack = {0};
	if (perf_events_decode(reader->context->events, ring_record(ring, size, reader->spare),
			       &queued.event, &queued.role) &&
	    !is_scout_miss(reader, &queued, is_urgent)) {
		call_prober_observe(&reader->prober, &queued);
		if (queued.event.kind == RAW_SWITCH) {
			queued.event.cpu = reader->rings->cpu;
			queued.event.is_our_doing = ring->tail + size == ring->head &&
						    sched_getcpu() == reader->rings->cpu;
		}
		if (queued.event.kind == RAW_LOST)
			queued.event.lost.are_samples = true;
		reader->latest_time = queued.sampled_at = queued.event.time;
		queued.read = is_for_live_read(reader, &queued) ? READ_FAILED : READ_NOT_TRIED;
		if (queued.event.kind == RAW_SAMPLE && queued.role != ROLE_FAULT_START &&
		    may_unwind)
			TRY(unwind_ahead(reader, &queued, size, &stack));
		if (!event_queue_push(&reader->filling, &queued))
			return error_no_memory();
		*is_urgent |= stack_needs_live_read(&stack) && role_samples(queued.role) &&
			      reader->context->reports_cuts;
	}
	ring_consume(ring, size);
	return NULL;
}

static struct error *move_records(struct cpu_reader *reader, bool may_unwind, bool *is_urgent)
{
	const struct ring *ring = &reader->rings->samples;
	struct perf_event_header header;
	uint64_t sample_bytes = reader->context->events->rings->plan.copy_bytes + SAMPLE_HEAD_BYTES;
	bool was_full = ring->head - ring->tail + sample_bytes > ring->size;
	for (size_t size; (size = ring_peek(ring, &header));) {
		// The unwinder would miss the cache at each frame. A sample ends with its copy's
		// size.
		if (header.type == PERF_RECORD_SAMPLE) {
			ring_prefetch(ring, size, PREFETCHED_BYTES);
			ring_prefetch(ring, 2 * size - sizeof(uint64_t), sizeof(uint64_t));
		}
		TRY(move_record(reader, size, may_unwind, is_urgent));
	}
	// The kernel tells of a loss only with its next record. Until then, the ticks that are
	// missing must not pass for time in the kernel.
	struct queued_event loss = {
		.event = {.kind = RAW_LOST, .time = reader->latest_time, .lost.are_samples = true}};
	return !was_full || event_queue_push(&reader->filling, &loss) ? NULL : error_no_memory();
}

/* A sample meets the mappings of its own moment if no record of an earlier one is waiting, since
 * the recorder takes no later one before it has had our queue. */
static struct error *move_and_unwind(struct cpu_reader *reader, bool *is_urgent)
{
	const struct reader_context *context = reader->context;
	if (!reader->unwinder.unwinder)
		TRY(recorder_init_unwinder(context->recorder, &reader->unwinder));
	bool is_locked = !ring_set_has_tracking_records(context->events->rings) &&
			 recorder_try_lock_spaces(context->recorder);
	struct error *err = move_records(reader, is_locked, is_urgent);
	if (is_locked)
		recorder_unlock_spaces(context->recorder);
	return err;
}

/* Releases the lock. */
static void drain_locked(struct cpu_reader *reader, bool may_unwind)
{
	struct ring *ring = &reader->rings->samples;
	bool is_urgent = false;
	ring_refresh(ring);
	if (!reader->failure && event_queue_size(&reader->filling) < ring->size * QUEUE_FULL_AT)
		reader->failure = may_unwind ? move_and_unwind(reader, &is_urgent)
					     : move_records(reader, false, &is_urgent);
	struct queued_event notice;
	reader->prober.wakes_reader = reader->context->events->is_preempting;
	if (may_unwind && call_prober_work(&reader->prober, reader->wake_up.wait_ns, &notice) &&
	    !event_queue_push(&reader->filling, &notice))
		error_keep_first(&reader->failure, error_no_memory());
	bool wakes = !reader->has_woken &&
		     (is_urgent || reader->failure ||
		      event_queue_size(&reader->filling) >= ring->size / QUEUE_WAKES_AT_ONE_IN);
	reader->has_woken |= wakes;
	pthread_mutex_unlock(&reader->lock);
	if (wakes)
		eventfd_write(reader->context->wake_fd, 1);
}

void cpu_reader_drain(struct cpu_reader *reader, struct wake_up wake_up)
{
	pthread_mutex_lock(&reader->lock);
	reader->wake_up = wake_up;
	drain_locked(reader, true);
}

void cpu_reader_drain_from_outside(struct cpu_reader *reader)
{
	if (ring_backlog(&reader->rings->samples) >
		    reader->context->events->rings->plan.watermark_bytes &&
	    pthread_mutex_trylock(&reader->lock) == 0)
		drain_locked(reader, false);
}

struct error *cpu_reader_collect(struct cpu_reader *reader)
{
	pthread_mutex_lock(&reader->lock);
	ring_refresh(&reader->rings->samples);
	struct error *err = TAKE(reader->failure) ?: move_records(reader, false, &(bool){false});
	if (!err && !event_queue_move(&reader->taken, &reader->filling))
		err = error_no_memory();
	reader->bytes_seen = reader->rings->samples.head;
	reader->has_woken = false;
	pthread_mutex_unlock(&reader->lock);
	return err;
}

static void *run(void *argument)
{
	struct cpu_reader *reader = argument;
	pthread_setname_np(pthread_self(), "sonde-reader");
	struct pollfd watched[] = {{.fd = reader->rings->samples.fd, .events = POLLIN},
				   {.fd = reader->context->stop_fd, .events = POLLIN},
				   {.fd = reader->prober.ticker.fd, .events = POLLIN}};
	SCOPED(thread_file_close)
	struct thread_file file = thread_file_named(getpid(), gettid(), "schedstat");
	for (struct schedstat before = {0}, now = {0}; !watched[1].revents; before = now) {
		bool sleeps = !ring_backlog(&reader->rings->samples);
		if (poll(watched, COUNT_OF(watched), -1) <= 0)
			continue;
		uint64_t woke_at = clock_now();
		// A scheduler's clock that cannot see our own short runs proves nothing.
		bool is_timed = (reader->context->events->is_preempting || watched[2].revents) &&
				schedstat_read(&file, &now) && sleeps && now.cpu_ns > before.cpu_ns;
		cpu_reader_drain(reader, (struct wake_up){is_timed ? woke_at : 0,
							  now.waiting_ns - before.waiting_ns});
	}
	return NULL;
}

bool cpu_reader_start(struct cpu_reader *reader)
{
	// Without a timer it makes no probes.
	pthread_mutex_lock(&reader->lock);
	error_free(call_prober_open(&reader->prober));
	pthread_mutex_unlock(&reader->lock);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
	reader->has_thread = pthread_create(&reader->thread, &attributes, run, reader) == 0;
	reader->lacks_thread = !reader->has_thread;
	pthread_attr_destroy(&attributes);
	return reader->has_thread;
}

int cpu_reader_probe(struct cpu_reader *reader, struct probe_pace pace)
{
	pthread_mutex_lock(&reader->lock);
	call_prober_set_pace(&reader->prober, pace);
	int refusal = reader->prober.refusal;
	pthread_mutex_unlock(&reader->lock);
	return refusal;
}

void cpu_reader_set_cpus(struct cpu_reader *reader, const cpu_set_t *allowed, size_t set_size)
{
	cpu_set_t own[set_size / sizeof(cpu_set_t)];
	CPU_ZERO_S(set_size, own);
	CPU_SET_S(reader->rings->cpu, set_size, own);
	if (reader->has_thread)
		pthread_setaffinity_np(reader->thread, set_size, allowed ?: own);
}
