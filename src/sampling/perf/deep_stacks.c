#include "sampling/perf/deep_stacks.h"

#include "base/clock.h"
#include "base/text/text.h"
#include "profile/rows.h"
#include "recorder/saved_sample.h"

enum {
	// A deep stack outweighs 99 shallow ones, so the points grow only above 1%.
	DEEP_POINTS = 99,
	DEEP_THREAD = DEEP_POINTS + 1,
	MOST_POINTS = 500,
	MOST_FAILURES = 32, // in a row
	MOST_RELAPSES = 6,
};

static const uint64_t shortest_stay_ns = NS_PER_SECOND, refusal_ns = 4 * NS_PER_SECOND;
// A thread that keeps the CPU from us also keeps us from changing the mode.
static const uint64_t longest_change_ns = 60 * NS_PER_MS;

enum carry_kind { CARRY_USER, CARRY_KERNEL, CARRY_CALL, CARRY_FAULT, CARRY_KINDS };

/* Weight that waits for a stack. It moves only among the samples of one event and one kind, since
 * reads fail more often inside the kernel, and on stacks beyond the copy. */
struct carry {
	uint64_t weight, since, until;
	unsigned failures;
	struct saved_sample
		nearest; // the latest that was read or, if none is near, the first that was not
	bool is_whole;
};

struct deep_thread {
	uint32_t pid, tid;
	uint32_t points;
	uint64_t switched_in_at;
	uint64_t refused_until; // reading it has kept failing
	VEC(struct carry) carries;
};

static void forget(struct deep_stacks *deep, struct deep_thread *thread)
{
	vec_each(carry, &thread->carries)
		saved_sample_fini(&carry->nearest);
	vec_fini(&thread->carries);
	id_table_remove(&deep->threads, thread->tid);
	free(thread);
}

void deep_stacks_fini(struct deep_stacks *deep)
{
	id_table_each(struct deep_thread, thread, &deep->threads)
		forget(deep, thread);
	id_table_fini(&deep->threads);
}

static struct deep_thread *thread_of(struct deep_stacks *deep, const struct raw_event *event)
{
	struct deep_thread *thread = id_table_get(&deep->threads, event->tid);
	if (!thread && (thread = id_table_add(&deep->threads, event->tid, sizeof(*thread))))
		*thread = (struct deep_thread){.pid = event->pid, .tid = event->tid};
	return thread;
}

static struct error *settle(struct deep_stacks *deep, struct carry *carry)
{
	uint64_t weight = carry->weight;
	carry->weight = carry->failures = 0;
	return weight ? saved_sample_send(&carry->nearest, carry->until, weight, deep->sink) : NULL;
}

static struct error *settle_before(struct deep_stacks *deep, struct deep_thread *thread,
				   uint64_t time)
{
	vec_each(carry, &thread->carries)
		if (carry->since < time)
			TRY(settle(deep, carry));
	return NULL;
}

struct error *deep_stacks_flush(struct deep_stacks *deep, uint64_t time)
{
	id_table_each(struct deep_thread, thread, &deep->threads)
		TRY(settle_before(deep, thread, time));
	return NULL;
}

static struct error *send_with_carry(struct deep_stacks *deep, struct carry *carry,
				     struct raw_event event)
{
	event.sample.weight += carry->weight;
	carry->weight = carry->failures = 0;
	return deep->sink.take(deep->sink.context, &event);
}

static struct error *hold_back(struct carry *carry, const struct raw_event *event)
{
	if (!carry->weight) {
		carry->since = event->time;
		carry->is_whole &= event->time - carry->nearest.event.time <= DEEP_STACKS_NEAR_NS;
		if (!carry->is_whole)
			TRY(saved_sample_set(&carry->nearest, event));
	}
	carry->weight += event->sample.weight;
	carry->until = event->time;
	return NULL;
}

static enum carry_kind kind_of(const struct raw_sample *sample)
{
	if (sample->weight_kind == RAW_WEIGHT_MEASURED)
		return sample->kernel_depth ? CARRY_KERNEL : CARRY_USER;
	return text_equal(sample->syscall ?: "", PROFILE_PAGE_FAULT) ? CARRY_FAULT : CARRY_CALL;
}

static uint32_t carry_place(const struct raw_sample *sample)
{
	bool is_long = sample->stack->is_beyond_copy || sample->stack->end == STACK_CUT_COPY_ENDED;
	return 2 * (CARRY_KINDS * sample->event + kind_of(sample)) + is_long;
}

static struct error *take_deep_sample(struct deep_stacks *deep, struct deep_thread *thread,
				      uint32_t place, const struct raw_event *event,
				      enum live_read read)
{
	if (!vec_resize(&thread->carries, MAX(thread->carries.count, place + 1)))
		return error_no_memory();
	struct carry *carry = &thread->carries.items[place];
	if (event->time - carry->since > DEEP_STACKS_NEAR_NS)
		TRY(settle(deep, carry));
	if (read == READ_DONE) {
		thread->refused_until = 0;
		carry->is_whole = true;
		TRY(saved_sample_set(&carry->nearest, event));
		return send_with_carry(deep, carry, *event);
	}
	deep->has_skipped |= read == READ_SKIPPED;
	carry->failures += read == READ_FAILED && event->sample.weight_kind == RAW_WEIGHT_MEASURED;
	if (read == READ_FORBIDDEN || carry->failures > MOST_FAILURES) {
		*(read == READ_FORBIDDEN ? &deep->forbidden_tid : &deep->unproved_tid) =
			thread->tid;
		thread->refused_until =
			read == READ_FORBIDDEN ? UINT64_MAX : event->time + refusal_ns;
		carry->is_whole = false;
	}
	return event->time < thread->refused_until ? send_with_carry(deep, carry, *event)
						   : hold_back(carry, event);
}

void deep_stacks_expect(struct deep_stacks *deep, uint64_t time)
{
	deep->wanted_at = deep->wants_preempt ? deep->wanted_at : time;
	deep->wants_preempt = true;
	deep->deep_at = time;
}

/* A program that keeps coming back is stayed with for longer, since each return costs cut stacks.
 */
static void judge(struct deep_stacks *deep, struct deep_thread *thread, bool is_deep, uint64_t time)
{
	if (thread)
		thread->points = is_deep ? MIN(thread->points + DEEP_POINTS, MOST_POINTS)
					 : MAX(thread->points, 1) - 1;
	if (thread && is_deep && thread->points >= DEEP_THREAD && time >= thread->refused_until) {
		deep_stacks_expect(deep, time);
	} else if (deep->wants_preempt &&
		   time > deep->deep_at + (shortest_stay_ns << deep->relapses)) {
		deep->wants_preempt = false;
		deep->relapses = MIN(deep->relapses + 1, MOST_RELAPSES);
	}
}

/* Of a thread that another CPU took while it was being read: only the sampled address. */
static struct unwind_stack certain_part(const struct unwind_stack *stack)
{
	const struct unwind_frame *sampled = stack->frames;
	while (sampled->origin == FRAME_SCRIPT)
		sampled++;
	return (struct unwind_stack){.frames = sampled, .count = 1, .end = STACK_CUT_COPY_ENDED};
}

static struct error *take_sample(struct deep_stacks *deep, const struct queued_event *queued)
{
	const struct raw_event *event = &queued->event;
	bool is_deep = queued->read == READ_DONE || stack_needs_live_read(event->sample.stack);
	struct deep_thread *thread =
		is_deep ? thread_of(deep, event) : id_table_get(&deep->threads, event->tid);
	if (is_deep && !thread)
		return error_no_memory();
	if (role_samples(queued->role))
		judge(deep, thread, is_deep, event->time);
	if (is_deep && queued->role == ROLE_COPY && deep->changes_mode && deep->wants_preempt &&
	    event->time > deep->wanted_at + longest_change_ns)
		deep->unproved_tid = event->tid;
	if (!is_deep || queued->read == READ_NOT_TRIED)
		return deep->sink.take(deep->sink.context, event);
	uint32_t place = carry_place(&event->sample);
	if (queued->read != READ_DONE || thread->switched_in_at < queued->sampled_at)
		return take_deep_sample(deep, thread, place, event, queued->read);

	struct raw_event cut = *event;
	struct unwind_stack certain = certain_part(event->sample.stack);
	cut.sample.stack = &certain;
	return take_deep_sample(deep, thread, place, &cut, READ_FAILED);
}

struct error *deep_stacks_take_touch(struct deep_stacks *deep, const struct queued_event *queued)
{
	struct raw_event touch = queued->event;
	const struct deep_thread *thread = id_table_get(&deep->threads, touch.tid);
	struct unwind_stack stack = *touch.sample.stack;
	bool is_unread = queued->read != READ_DONE && stack_needs_live_read(&stack);
	// A program may fill its memory from deeper down than it ever computes.
	if (stack.end == STACK_CUT_COPY_ENDED && !(thread && touch.time < thread->refused_until))
		deep_stacks_expect(deep, touch.time);
	if (queued->read == READ_DONE && thread && thread->switched_in_at >= queued->sampled_at) {
		stack = certain_part(&stack);
		is_unread = true;
	}
	touch.sample.stack = &stack;
	touch.sample.weight_kind = is_unread ? RAW_WEIGHT_TOUCH_UNREAD : RAW_WEIGHT_TOUCH;
	return deep->sink.take(deep->sink.context, &touch);
}

static struct error *end_thread(struct deep_stacks *deep, struct deep_thread *thread)
{
	struct error *err = settle_before(deep, thread, UINT64_MAX);
	forget(deep, thread);
	return err;
}

struct error *deep_stacks_take(struct deep_stacks *deep, const struct queued_event *queued)
{
	const struct raw_event *event = &queued->event;
	if (event->kind == RAW_SAMPLE)
		return take_sample(deep, queued);
	if (event->kind == RAW_SWITCH && event->change == RAW_SWITCH_IN) {
		struct deep_thread *thread = thread_of(deep, event);
		if (!thread)
			return error_no_memory();
		thread->switched_in_at = event->time;
	} else if (event->kind == RAW_EXIT && id_table_get(&deep->threads, event->tid)) {
		TRY(end_thread(deep, id_table_get(&deep->threads, event->tid)));
	} else if (event->kind == RAW_EXEC) {
		id_table_each(struct deep_thread, thread, &deep->threads)
			if (thread->pid == event->pid)
				TRY(end_thread(deep, thread));
	}
	return deep->sink.take(deep->sink.context, event);
}
