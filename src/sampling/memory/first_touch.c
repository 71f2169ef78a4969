#include "sampling/memory/first_touch.h"

#include "base/containers/sort.h"

// Estimates are out by this much without any cause.
enum { LEAST_DRIFT = 512 << 10 };

enum { ROUTINE_CHECKS_AT_ONE_IN = 200 }; // of the time

struct error *first_touch_describe(struct profile *profile)
{
	static const char *const names[FIRST_TOUCH_EVENTS] = {PROFILE_RESIDENT_PEAK,
							      PROFILE_RESIDENT_END};
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct profile_event event = {.period = (uint64_t)TOUCH_PERIOD * getpagesize(),
					      .unit = PROFILE_UNIT_BYTES};
		TRY(profile_intern_string(profile, names[i], &event.name));
		TRY(profile_intern_string(profile, "user", &event.domain));
		if (!vec_push(&profile->events, event))
			return error_no_memory();
	}
	return NULL;
}

void first_touch_init(struct first_touch *memory, enum process_origin origin)
{
	*memory = (struct first_touch){
		.origin = origin,
		.account = {.is_known = origin == ORIGIN_EXEC, .may_share = origin != ORIGIN_EXEC}};
}

void first_touch_fini(struct first_touch *memory)
{
	page_owners_fini(&memory->owners);
	vec_fini(&memory->peak.touches);
}

struct error *first_touch_add(struct first_touch *memory, struct touch touch,
			      const struct raw_sample *fault)
{
	memory->account.touches += !fault->is_huge_page;
	bool is_added = fault->is_huge_page
				? page_owners_touch_huge(&memory->owners, touch, fault->weight)
				: page_owners_touch(&memory->owners, touch);
	return is_added ? NULL : error_no_memory();
}

static uint64_t expected_size(const struct first_touch *memory)
{
	return memory->owners.bytes + memory->account.rest;
}

static uint64_t tolerance(uint64_t size)
{
	return MAX(size / 64, LEAST_DRIFT);
}

/* Of the moment when the process had `size` bytes. Touches after `late_from` may be later than
 * that, and the newest are left out if there are too many. */
static struct error *take_snapshot(const struct first_touch *memory, uint64_t size,
				   uint64_t late_from, struct memory_snapshot *out)
{
	touch_list *touches = &out->touches;
	touches->count = 0;
	vec_each(block, &memory->owners.blocks)
		block_each(touch, block)
			if (touch->bytes && !vec_push(touches, *touch))
				return error_no_memory();
	if (!sort_by_key(touches->items, touches->count, sizeof(*touches->items)))
		return error_no_memory();
	uint64_t bytes = memory->owners.bytes, room = size - MIN(size, memory->account.rest);
	for (; bytes > room && vec_last(touches)->time > late_from; touches->count--)
		bytes -= vec_last(touches)->bytes;
	out->size = size;
	out->file_rest = memory->account.file_rest;
	out->is_stale = bytes > room + 4 * tolerance(size);
	// The rest may have been freed too, so it gives way first.
	vec_each(touch, touches)
		if (bytes > size)
			touch->bytes =
				(uint32_t)((double)touch->bytes * (double)size / (double)bytes);
	return NULL;
}

/* mremap changes no size, so a process that touches memory always gets a check now and then. */
static bool needs_check(const struct first_touch *memory, uint64_t size, uint64_t time)
{
	uint64_t expected = expected_size(memory);
	return MAX(size, expected) - MIN(size, expected) > tolerance(size) ||
	       (memory->account.touches && time > memory->check_at);
}

struct error *first_touch_look(struct first_touch *memory, uint32_t pid, struct resident_size size,
			       uint64_t peak_size, uint64_t time, struct allowance *checks)
{
	struct memory_snapshot *peak = &memory->peak;
	bool is_at_peak = size.now + tolerance(peak_size) >= peak_size;
	// Before the check, which may find that the peak's memory is gone.
	if (peak_size > peak->size + peak->size / 128) {
		TRY(take_snapshot(memory, peak_size, is_at_peak ? time : memory->looked_at, peak));
		peak->time = time;
	}
	memory->looked_at = time;
	if (checks && (!needs_check(memory, size.now, time) || time < allowance_opens_at(checks)))
		return NULL;
	uint64_t began = allowance_begin();
	bool is_readable;
	TRY(page_check(pid, size, time, &memory->owners, &memory->account, &is_readable));
	memory->check_at = time + (allowance_begin() - began) * ROUTINE_CHECKS_AT_ONE_IN;
	if (checks)
		allowance_spend(checks, began);
	struct resident_size after;
	if (!resident_size_read(pid, &after))
		return NULL;
	memory->is_unreadable = !is_readable;
	// Memory that was freed during the check must not be missing from the peak.
	bool is_whole = MIN(after.now, expected_size(memory)) + tolerance(peak_size) >= peak_size;
	return is_readable && is_at_peak && is_whole ? take_snapshot(memory, peak_size, time, peak)
						     : NULL;
}

static void settle(struct touch *touch, const activity_list *stacks)
{
	if (touch->place != NO_INDEX)
		touch->stack = stacks->items[touch->place].stack;
	touch->place = NO_INDEX;
}

void first_touch_settle(struct first_touch *memory, const activity_list *stacks)
{
	vec_each(block, &memory->owners.blocks)
		block_each(touch, block)
			settle(touch, stacks);
	vec_each(touch, &memory->owners.replaced)
		settle(touch, stacks);
	vec_each(touch, &memory->peak.touches)
		settle(touch, stacks);
}

static struct error *write_rest(struct profile *profile, struct recorder *recorder,
				struct profile_sample sample, const char *reason, uint64_t bytes)
{
	if (!bytes)
		return NULL;
	sample.weight = bytes;
	sample.activity.state = PROFILE_STATE_NOT_SAMPLED;
	TRY(profile_intern_root(profile, STACK_COMPLETE, &sample.activity.stack));
	TRY(profile_intern_string(profile, reason, &sample.activity.syscall));
	return recorder_add_sample(recorder, &sample);
}

/* Each sample has the time of its touch, so a timeline shows when the memory came. */
static struct error *write_snapshot(const struct first_touch *memory,
				    const struct memory_snapshot *snapshot,
				    struct profile_activity activity, struct profile *profile,
				    struct recorder *recorder)
{
	static const char *const reasons[] = {
		[ORIGIN_EXEC] = "touched by the kernel, or missed",
		[ORIGIN_FORK] = "inherited, or touched by the kernel",
		[ORIGIN_ATTACH] = "touched earlier, or by the kernel",
	};
	uint64_t rest = snapshot->size;
	vec_each(touch, &snapshot->touches) {
		struct profile_sample sample = {.activity = {.thread = touch->thread,
							     .stack = touch->stack,
							     .event = activity.event},
						.time = touch->time,
						.weight = MIN(rest, touch->bytes),
						.cpu = NO_INDEX};
		rest -= sample.weight;
		TRY(recorder_add_sample(recorder, &sample));
	}
	struct profile_sample sample = {
		.activity = activity, .time = snapshot->time, .cpu = NO_INDEX};
	uint64_t file_rest = MIN(rest, snapshot->file_rest);
	TRY(write_rest(profile, recorder, sample, "files and shared memory", file_rest));
	return write_rest(profile, recorder, sample, reasons[memory->origin], rest - file_rest);
}

static struct error *note_doubts(const struct first_touch *memory, struct recorder *recorder)
{
	if (memory->is_unreadable)
		return recorder_note(
			recorder, "memory-unreadable", "",
			"the pages of a process could not be read, so its resident bytes may include stacks whose memory was freed");
	if (memory->peak.is_stale)
		return recorder_note(
			recorder, "memory-stale", "",
			"memory was freed faster than we could look, so " PROFILE_RESIDENT_PEAK
			" may include stacks whose memory was gone by then");
	return NULL;
}

struct error *first_touch_write(struct first_touch *memory, struct first_touch_ending ending,
				struct profile *profile, struct recorder *recorder)
{
	struct memory_snapshot *peak = &memory->peak;
	uint64_t size = ending.is_peak_final ? MIN(expected_size(memory), ending.peak)
					     : expected_size(memory);
	uint64_t peak_size = MAX(size, ending.peak);
	if (peak_size > peak->size + peak->size / 128) {
		TRY(take_snapshot(memory, peak_size, memory->looked_at, peak));
		peak->time = ending.time;
	}
	peak->size = peak_size;
	struct profile_activity activity = {.thread = ending.thread, .event = ending.first_event};
	TRY(write_snapshot(memory, peak, activity, profile, recorder));
	TRY(note_doubts(memory, recorder));

	// The peak's room will do for the end.
	TRY(take_snapshot(memory, size, UINT64_MAX, peak));
	peak->time = ending.time;
	activity.event++;
	return write_snapshot(memory, peak, activity, profile, recorder);
}
