#include "recorder/time_ledger.h"

#include <math.h>

#include "base/clock.h"
#include "base/containers/sort.h"

enum {
	FEW_ESTIMATES = 8,
	MOST_SCALE = 4,
	MOST_EXCESS_PERIODS = 20, // so that old noise cannot cancel the real time of a later phase
};

static const double most_deviations = 2;
static const uint64_t longest_window_ns = 2 * NS_PER_SECOND, longest_carry_ns = 10 * NS_PER_SECOND;

/* The entries of one thread, or of all. */
struct span {
	struct ledger_entry *first, *end;
};

#define span_each(entry, span) \
	for (struct ledger_entry *entry = (span).first; entry < (span).end; entry++)

void time_ledger_fini(struct time_ledger *ledger)
{
	vec_fini(&ledger->entries);
}

struct error *time_ledger_add(struct time_ledger *ledger, const struct profile_sample *sample,
			      enum raw_weight kind, struct ledger_output output)
{
	if (ledger->opened_at && sample->time > ledger->opened_at + longest_window_ns)
		TRY(time_ledger_settle(ledger, output));
	ledger->opened_at = ledger->opened_at ?: sample->time;
	if (kind == RAW_WEIGHT_ESTIMATED) {
		ledger->estimated_ns += (double)sample->weight;
		ledger->variance += (double)sample->weight * (double)sample->weight;
	}
	struct ledger_entry entry = {.sample = *sample, .kind = kind};
	return vec_push(&ledger->entries, entry) ? NULL : error_no_memory();
}

static bool entry_is(const struct ledger_entry *entry, enum raw_weight kind,
		     enum profile_state state)
{
	return entry->kind == kind && entry->sample.activity.state == state;
}

static uint64_t sum_of(struct span span, enum raw_weight kind, enum profile_state state)
{
	uint64_t sum = 0;
	span_each(entry, span)
		sum += entry_is(entry, kind, state) ? entry->sample.weight : 0;
	return sum;
}

/* Takes up to `amount` of a state's time away, evenly but in whole entries. Gives what is left. */
static uint64_t cancel(struct span span, enum profile_state state, uint64_t amount)
{
	uint64_t sum = amount ? sum_of(span, RAW_WEIGHT_MEASURED, state) : 0;
	uint64_t left = MIN(amount, sum), unseen = sum;
	span_each(entry, span) {
		if (!left || !entry_is(entry, RAW_WEIGHT_MEASURED, state))
			continue;
		unseen -= entry->sample.weight;
		bool is_behind = (double)left * (double)sum > (double)unseen * (double)amount;
		uint64_t taken = is_behind || left > unseen ? MIN(left, entry->sample.weight) : 0;
		entry->sample.weight -= taken;
		left -= taken;
	}
	return amount - MIN(amount, sum);
}

static bool next_thread(struct span all, struct span *thread)
{
	thread->first = thread->end;
	while (thread->end < all.end &&
	       thread->end->sample.activity.thread == thread->first->sample.activity.thread)
		thread->end++;
	return thread->first < all.end;
}

/* The kernel hands a running timer from one thread to the next, so one thread's excess can be
 * another's lack. */
static void cancel_excess(struct time_ledger *ledger, struct span all, enum profile_state state,
			  uint64_t period_ns)
{
	uint64_t shared_ns = ledger->excess_ns[state];
	for (struct span thread = {.end = all.first}; next_thread(all, &thread);)
		shared_ns += cancel(thread, state, sum_of(thread, RAW_WEIGHT_EXCESS, state));
	uint64_t left_ns = cancel(all, state, shared_ns);
	ledger->excess_ns[state] = MIN(left_ns, MOST_EXCESS_PERIODS * period_ns);
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b);
}

static int compare_keys(const void *left, const void *right)
{
	const struct ledger_entry *a = left, *b = right;
	return COMPARE(a->key, b->key) ?: COMPARE(a->sample.time, b->sample.time);
}

/* The time that lies nearest to an estimate is taken first, so that the rest keeps its moment. */
static void take_kernel_time(struct span thread, uint64_t amount)
{
	uint64_t estimate_at = 0;
	span_each(entry, thread) {
		estimate_at =
			entry->kind == RAW_WEIGHT_ESTIMATED ? entry->sample.time : estimate_at;
		entry->key = distance(entry->sample.time, estimate_at);
	}
	for (struct ledger_entry *entry = thread.end; entry-- > thread.first;) {
		estimate_at =
			entry->kind == RAW_WEIGHT_ESTIMATED ? entry->sample.time : estimate_at;
		entry->key = MIN(entry->key, distance(entry->sample.time, estimate_at));
	}
	qsort(thread.first, thread.end - thread.first, sizeof(*thread.first), compare_keys);
	span_each(entry, thread) {
		if (!entry_is(entry, RAW_WEIGHT_MEASURED, PROFILE_STATE_KERNEL))
			continue;
		uint64_t taken = MIN(amount, entry->sample.weight);
		entry->sample.weight -= taken;
		amount -= taken;
	}
}

/* A thread that runs little gets an estimate less often than a flush, and one that outweighs its
 * time so far. There the rest of an estimate stays, for the thread's next time in the kernel. */
static bool keeps_rest(struct span thread, const struct profile *profile)
{
	uint32_t count = 0;
	span_each(entry, thread)
		count += entry->kind == RAW_WEIGHT_ESTIMATED;
	return count < FEW_ESTIMATES &&
	       !profile->threads.items[thread.first->sample.activity.thread].end_time;
}

/* Writes the estimates, scaled by as much as `most_scale`, and leaves in them what stays. */
static struct error *place_estimates(struct time_ledger *ledger, struct span thread,
				     double most_scale, struct ledger_output output)
{
	uint64_t estimated_ns = sum_of(thread, RAW_WEIGHT_ESTIMATED, PROFILE_STATE_SYSTEM);
	if (!estimated_ns)
		return NULL;
	uint64_t kernel_ns = sum_of(thread, RAW_WEIGHT_MEASURED, PROFILE_STATE_KERNEL);
	uint64_t left_ns = MIN(kernel_ns, (uint64_t)((double)estimated_ns * most_scale));
	bool keeps = keeps_rest(thread, output.profile);
	uint64_t latest = thread.end[-1].sample.time;
	ledger->placed_ns += (double)left_ns;
	take_kernel_time(thread, left_ns);
	span_each(entry, thread) {
		if (entry->kind != RAW_WEIGHT_ESTIMATED || !entry->sample.weight)
			continue;
		struct profile_sample part = entry->sample;
		part.time = part.time < ledger->opened_at ? latest : part.time;
		part.weight =
			(uint64_t)((double)left_ns * ((double)part.weight / (double)estimated_ns));
		left_ns -= part.weight;
		estimated_ns -= entry->sample.weight;
		entry->sample.weight -=
			keeps ? MIN(part.weight, entry->sample.weight) : entry->sample.weight;
		if (part.weight)
			TRY(output.write(output.context, &part));
	}
	return NULL;
}

/* How far the estimates that are waiting may be scaled up. */
static double allowed_scale(const struct time_ledger *ledger, struct span all)
{
	double waiting_ns = (double)sum_of(all, RAW_WEIGHT_ESTIMATED, PROFILE_STATE_SYSTEM);
	double room_ns =
		ledger->estimated_ns + most_deviations * sqrt(ledger->variance) - ledger->placed_ns;
	return waiting_ns > 0 ? fmin(fmax(room_ns / waiting_ns, 1), MOST_SCALE) : 1;
}

struct error *time_ledger_settle(struct time_ledger *ledger, struct ledger_output output)
{
	if (!ledger->opened_at)
		return NULL;
	struct span all = {ledger->entries.items, ledger->entries.items + ledger->entries.count};
	span_each(entry, all)
		entry->key = entry->sample.activity.thread;
	if (!sort_by_key(all.first, ledger->entries.count, sizeof(*all.first)))
		return error_no_memory();
	uint64_t period_ns = output.profile->events.items[0].period;
	cancel_excess(ledger, all, PROFILE_STATE_KERNEL, period_ns);
	cancel_excess(ledger, all, PROFILE_STATE_NOT_SAMPLED, period_ns);
	double scale = allowed_scale(ledger, all);
	for (struct span thread = {.end = all.first}; next_thread(all, &thread);)
		TRY(place_estimates(ledger, thread, scale, output));

	uint64_t opened_at = ledger->opened_at;
	ledger->entries.count = ledger->opened_at = 0;
	span_each(entry, all) {
		if (entry->sample.weight && entry->kind == RAW_WEIGHT_MEASURED)
			TRY(output.write(output.context, &entry->sample));
		if (entry->sample.weight && entry->kind == RAW_WEIGHT_ESTIMATED &&
		    entry->sample.time + longest_carry_ns > opened_at)
			ledger->entries.items[ledger->entries.count++] = *entry;
	}
	return NULL;
}
