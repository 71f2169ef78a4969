#include "report/html/timeline.h"

#include "base/containers/sort.h"
#include "report/html/cells.h"
#include "report/html/lanes.h"

/* An entry's key is its cell, slot and tick. */
enum { TICK_BITS = 17, CELL_SHIFT = TICK_BITS + HTML_SLOT_BITS };

/* Both are the budget over the number of samples, within these bounds. */
#define TICK_BUDGET (1ULL << 31)
#define LANE_BUDGET (1ULL << 29)
enum { LEAST_TICKS = 250, MOST_TICKS = 100000, LEAST_LANES = 16, MOST_LANES = 1000 };
enum { SHORTEST_TICK_NS = 10000, FIRST_COMPACTION = 1 << 20 };

struct entry {
	uint64_t key;
	uint64_t weight;
	uint64_t samples : 64 - TICK_BITS, span : TICK_BITS;
};

struct timeline {
	const struct profile *profile;
	struct html_cells cells;
	uint64_t start, end; // since the start of the run
	uint64_t tick, ticks;
	struct html_lanes lanes; // a comparison has one, for no thread
	VEC(struct entry) entries;
	uint32_t compacted; // how many there were after the last compaction
};

static void timeline_fini(struct timeline *timeline)
{
	html_cells_fini(&timeline->cells);
	html_lanes_fini(&timeline->lanes);
	vec_fini(&timeline->entries);
}

static uint64_t within_budget(const struct profile *profile, uint64_t budget, uint64_t least,
			      uint64_t most)
{
	uint64_t samples = 0;
	vec_each(total, &profile->totals)
		samples += total->samples;
	return MIN(MAX(budget / (samples ?: 1), least), most);
}

/* Sorts the entries, and joins those of one place. */
static struct error *compact(struct timeline *timeline)
{
	struct entry *entries = timeline->entries.items;
	if (!sort_by_key(entries, timeline->entries.count, sizeof(*entries)))
		return error_no_memory();
	uint32_t kept = 0;
	vec_each(entry, &timeline->entries) {
		if (kept && entries[kept - 1].key == entry->key &&
		    entries[kept - 1].span == entry->span) {
			entries[kept - 1].weight += entry->weight;
			entries[kept - 1].samples += entry->samples;
		} else {
			entries[kept++] = *entry;
		}
	}
	timeline->entries.count = timeline->compacted = kept;
	return NULL;
}

static struct error *add_entry(struct timeline *timeline, const struct profile_activity *activity,
			       uint64_t tick, struct entry entry)
{
	uint64_t cell = html_cell_of(&timeline->cells, activity);
	uint64_t slot = timeline->lanes.of_thread.count
				? timeline->lanes.of_thread.items[activity->thread]
				: 0;
	entry.key = cell << CELL_SHIFT | slot << TICK_BITS | tick;
	if (!vec_push(&timeline->entries, entry))
		return error_no_memory();
	bool is_due = timeline->entries.count > 2ULL * timeline->compacted + FIRST_COMPACTION;
	return is_due ? compact(timeline) : NULL;
}

struct interval {
	uint64_t begin, end;
};

/* As --time sees it: a wait lasts, and any other sample is one instant. */
static struct interval interval_of(const struct profile *profile,
				   const struct profile_sample *sample)
{
	uint64_t origin =
		profile->runs.items[html_process_of(profile, sample->activity.thread)->run]
			.start_time;
	uint64_t end = MIN(sample->time - MIN(origin, sample->time), INT64_MAX);
	if (profile_state_is_wait(sample->activity.state) && sample->weight && end)
		return (struct interval){end - MIN(sample->weight, end), end};
	return (struct interval){end, end + 1};
}

static struct error *measure_samples(void *context, struct profile_sample *samples, size_t count)
{
	struct timeline *timeline = context;
	for (size_t i = 0; i < count; i++) {
		struct interval interval = interval_of(timeline->profile, &samples[i]);
		timeline->start = MIN(timeline->start, interval.begin);
		timeline->end = MAX(timeline->end, interval.end);
	}
	return NULL;
}

/* A tick is 1, 2 or 5 times a power of ten, so that the ends of a range are round. */
static void choose_ticks(struct timeline *timeline)
{
	uint64_t most = within_budget(timeline->profile, TICK_BUDGET, LEAST_TICKS, MOST_TICKS);
	timeline->tick = SHORTEST_TICK_NS;
	for (unsigned step = 0; (timeline->end - timeline->start) / timeline->tick > most; step++)
		timeline->tick = timeline->tick / 2 * (step % 3 == 1 ? 5 : 4);
	timeline->start -= timeline->start % timeline->tick;
	timeline->ticks = (timeline->end - 1 - timeline->start) / timeline->tick + 1;
}

/* A wait has up to three entries: for its first tick, those that it fills, and its last. */
static struct error *add_sample(struct timeline *timeline, const struct profile_sample *sample)
{
	struct interval interval = interval_of(timeline->profile, sample);
	uint64_t tick = timeline->tick, left = sample->weight;
	uint64_t begin = interval.begin - timeline->start;
	uint64_t first = begin / tick, last = (interval.end - 1 - timeline->start) / tick;
	if (first < last) {
		struct entry head = {.weight = tick - begin % tick, .span = 1};
		TRY(add_entry(timeline, &sample->activity, first++, head));
		left -= head.weight;
	}
	if (first < last) {
		struct entry middle = {.weight = (last - first) * tick, .span = last - first};
		TRY(add_entry(timeline, &sample->activity, first, middle));
		left -= middle.weight;
	}
	return add_entry(timeline, &sample->activity, last,
			 (struct entry){.weight = left, .samples = 1, .span = 1});
}

static struct error *add_samples(void *timeline, struct profile_sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		TRY(add_sample(timeline, &samples[i]));
	return NULL;
}

static struct error *add_run(struct timeline *timeline, struct loaded *run, bool is_alone)
{
	timeline->profile = loaded_view(run)->profile;
	if (is_alone)
		TRY(html_lanes_init(
			&timeline->lanes, timeline->profile,
			within_budget(timeline->profile, LANE_BUDGET, LEAST_LANES, MOST_LANES)));
	if (is_alone && loaded_has_timeline(run) && timeline->profile->totals.count) {
		timeline->start = UINT64_MAX;
		TRY(loaded_stream(run, measure_samples, timeline));
		choose_ticks(timeline);
		return loaded_stream(run, add_samples, timeline);
	}
	vec_each(total, &timeline->profile->totals)
		TRY(add_entry(timeline, &total->activity, 0,
			      (struct entry){.weight = total->weight,
					     .samples = total->samples,
					     .span = 1}));
	return NULL;
}

static struct error *write_details(const struct timeline *timeline, uint64_t period,
				   struct json *json)
{
	json_unsigned(json, "period", period);
	json_begin_object(json, "timeline");
	json_unsigned(json, "start", timeline->start);
	json_unsigned(json, "tick", timeline->tick);
	json_unsigned(json, "ticks", timeline->ticks);
	json_unsigned(json, "entries", timeline->entries.count);
	TRY(html_lanes_write(&timeline->lanes, timeline->profile, json));
	json_end_object(json);
	return NULL;
}

static struct error *write_entries(const struct timeline *timeline, uint64_t period, FILE *stream)
{
	enum { COUNT, PLACE, SPAN, SAMPLES, WEIGHT };
	static const char *const names[] = {"cell.entries", "entry.place", "entry.span",
					    "entry.samples", "entry.weight"};
	struct buffer columns[COUNT_OF(names)] = {0};
	const struct entry *entries = timeline->entries.items;
	for (uint32_t cell = 0, at = 0; cell < timeline->cells.list.count; cell++) {
		uint64_t first = at, previous = 0;
		for (; at < timeline->entries.count && entries[at].key >> CELL_SHIFT == cell;
		     at++) {
			struct entry entry = entries[at];
			uint64_t slot = (uint32_t)entry.key >> TICK_BITS, samples = entry.samples;
			uint64_t place = slot * timeline->ticks + entry.key % (1 << TICK_BITS);
			buffer_put_uleb(&columns[PLACE], place - previous);
			buffer_put_uleb(&columns[SPAN], entry.span);
			buffer_put_uleb(&columns[SAMPLES], samples);
			html_put_signed(&columns[WEIGHT],
					(int64_t)(entry.weight - samples * period));
			previous = place;
		}
		buffer_put_uleb(&columns[COUNT], at - first);
	}
	return html_write_columns(stream, names, columns, COUNT_OF(names));
}

struct error *html_timeline_write(const struct html_page *page, const struct html_forest *forest,
				  const struct html_tallies *tallies, struct html_output *output)
{
	SCOPED(timeline_fini) struct timeline timeline = {.ticks = 1};
	if (forest->is_comparison && !vec_resize(&timeline.lanes.list, 1))
		return error_no_memory();
	for (uint32_t run = 0; run < page->runs.count; run++) {
		TRY(html_cells_add(&timeline.cells, loaded_view(page->runs.items[run])->profile,
				   &forest->trees.items[run], tallies));
		TRY(add_run(&timeline, page->runs.items[run], !forest->is_comparison));
	}
	TRY(compact(&timeline));
	uint64_t period = loaded_view(*vec_last(&page->runs))->event.period;
	TRY(write_details(&timeline, period, &output->details));
	TRY(html_cells_write(&timeline.cells, forest->leaves, output));
	return write_entries(&timeline, period, output->stream);
}
