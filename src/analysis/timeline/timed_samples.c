#include "analysis/timeline/timed_samples.h"

#include "base/containers/huge_pages.h"

// The totals may come from a file's summary, and so claim any number of samples.
enum { MOST_RESERVED = 1 << 24 };

struct reading {
	struct timed_samples *samples;
	const struct profile *profile;
	uint64_t *origins;
	struct hash_index totals;
};

static void reading_fini(struct reading *reading)
{
	free(reading->origins);
	hash_index_fini(&reading->totals);
}

static uint32_t hash_of(struct profile_activity activity)
{
	return hash_u64((uint64_t)activity.thread << 32 | activity.stack);
}

/* In a view, the stack tells the state too. */
static uint32_t find_total(const struct reading *reading, struct profile_activity activity)
{
	hash_index_each(row, &reading->totals, hash_of(activity)) {
		struct profile_activity known = reading->profile->totals.items[row].activity;
		if (known.thread == activity.thread && known.stack == activity.stack)
			return row;
	}
	return NO_INDEX;
}

static void fetch_ahead(const struct reading *reading, const struct profile_sample *samples,
			size_t at, size_t count)
{
	const struct hash_index *index = &reading->totals;
	if (at + 2ULL * FETCH_AHEAD >= count)
		return;
	prefetch(&index->slots[hash_of(samples[at + 2ULL * FETCH_AHEAD].activity) & index->mask]);
	uint32_t row = index->slots[hash_of(samples[at + FETCH_AHEAD].activity) & index->mask].row;
	prefetch(&reading->profile->totals.items[row == NO_INDEX ? 0 : row]);
}

static struct error *keep(void *context, struct profile_sample *samples, size_t count)
{
	const struct reading *reading = context;
	struct timed_samples *kept = reading->samples;
	if (kept->is_unwanted)
		return error_new(ERROR_OTHER, "the samples are no longer wanted");
	if (!reading->totals.slots)
		return NULL;
	if (!vec_reserve(&kept->list, count))
		return error_no_memory();
	for (size_t i = 0; i < count; i++) {
		const struct profile_sample *sample = &samples[i];
		fetch_ahead(reading, samples, i, count);
		uint32_t total = find_total(reading, sample->activity);
		uint64_t time =
			clock_since(sample->time, reading->origins[sample->activity.thread]);
		if (total != NO_INDEX)
			kept->list.items[kept->list.count++] = (struct timed_sample){
				.weight = sample->weight,
				.total = total,
				.is_wait = profile_state_is_wait(sample->activity.state),
				.tick = MIN(time / kept->tick_ns, UINT32_MAX)};
	}
	return NULL;
}

struct error *timed_samples_read(struct timed_samples *samples, const struct view *view,
				 struct sample_source source)
{
	const struct profile *profile = view->profile;
	SCOPED(reading_fini)
	struct reading reading = {
		.samples = samples, .profile = profile, .origins = sample_source_origins(profile)};
	uint64_t count = 0;
	for (uint32_t row = 0; row < profile->totals.count; row++) {
		struct profile_activity activity = profile->totals.items[row].activity;
		count += profile->totals.items[row].samples;
		if (find_total(&reading, activity) == NO_INDEX &&
		    !hash_index_add(&reading.totals, hash_of(activity), row))
			return error_no_memory();
	}
	if (!reading.origins || !huge_pages_reserve(&samples->list, MIN(count, MOST_RESERVED)))
		return error_no_memory();
	for (samples->tick_ns = 1; view->span.to / samples->tick_ns > UINT32_MAX / 2;)
		samples->tick_ns *= 10;
	struct error *err = source.stream(source.context, keep, &reading);
	if (err)
		timed_samples_fini(samples);
	return err;
}

void timed_samples_fini(struct timed_samples *samples)
{
	vec_fini(&samples->list);
	samples->tick_ns = 0;
}

void timed_samples_sum(const struct timed_samples *samples, struct time_span span,
		       struct cost *costs)
{
	vec_each(sample, &samples->list) {
		uint64_t end = sample->tick * samples->tick_ns, weight = sample->weight;
		if (time_span_clips(span, sample->is_wait, &end, &weight))
			cost_add(&costs[sample->total],
				 (struct cost){.samples = 1, .weight = weight});
	}
}
