#include "export/common/timelines.h"

#include "base/clock.h"
#include "base/containers/sort.h"
#include "base/log.h"
#include "base/text/text.h"

static struct error *append(struct timelines *timelines, uint32_t thread, struct timed_node sample)
{
	struct timeline *timeline = &timelines->threads.items[thread];
	if (__builtin_add_overflow(timelines->weight, sample.weight, &timelines->weight))
		return error_new(ERROR_LIMIT, "%s: its weights add up to more than 64 bits hold",
				 timelines->view->title);
	buffer_put_sleb(&timeline->packed, (int64_t)(sample.time - timeline->last.time));
	buffer_put_sleb(&timeline->packed, (int64_t)(sample.weight - timeline->last.weight));
	buffer_put_uleb(&timeline->packed, sample.node);
	timeline->is_out_of_order |= sample.time < timeline->last.time;
	timeline->last = sample;
	timeline->count++;
	timeline->weight += sample.weight;
	return timeline->packed.failed ? error_no_memory() : NULL;
}

bool timeline_next(struct timeline_walk *walk)
{
	struct timed_node sample = walk->samples[TIMELINE_BATCH - 1];
	struct cursor rest = walk->rest;
	for (walk->count = 0; walk->count < TIMELINE_BATCH && cursor_left(&rest);) {
		sample.time += cursor_sleb(&rest);
		sample.weight += cursor_sleb(&rest);
		sample.node = cursor_uleb(&rest);
		walk->samples[walk->count++] = sample;
	}
	walk->rest = rest;
	return walk->count;
}

static const struct profile_process *process_of(const struct profile *profile, uint32_t thread)
{
	return &profile->processes.items[profile->threads.items[thread].process];
}

static struct error *add_samples(void *context, struct profile_sample *samples, size_t count)
{
	struct timelines *timelines = context;
	const struct profile *profile = timelines->view->profile;
	// In a loop of its own, so that the cache misses overlap.
	for (size_t i = 0; i < count; i++)
		samples[i].activity.stack =
			timelines->tree.node_of_stack[samples[i].activity.stack];
	for (const struct profile_sample *sample = samples; sample < samples + count; sample++) {
		uint32_t thread = sample->activity.thread;
		uint64_t start = profile->runs.items[process_of(profile, thread)->run].start_time;
		TRY(append(timelines, thread,
			   (struct timed_node){clock_since(sample->time, start), sample->weight,
					       sample->activity.stack}));
	}
	return NULL;
}

static struct error *add_totals(struct timelines *timelines)
{
	const struct view *view = timelines->view;
	log_at(LOG_NOTICE, "%s has no timeline, so the order of its stacks means nothing",
	       view->title);
	vec_each(total, &view->profile->totals) {
		struct timeline *timeline = &timelines->threads.items[total->activity.thread];
		uint64_t duration =
			view_is_timed(view) ? total->weight : total->samples * NS_PER_MS;
		TRY(append(
			timelines, total->activity.thread,
			(struct timed_node){timeline->last.time + duration, total->weight,
					    timelines->tree.node_of_stack[total->activity.stack]}));
	}
	return NULL;
}

/* Time without a stack is written a little late. */
static struct error *put_in_order(struct timelines *timelines, uint32_t thread)
{
	struct timeline *timeline = &timelines->threads.items[thread];
	SCOPED(vec_fini) VEC(struct timed_node) samples = {0};
	for (struct timeline_walk walk = timeline_walk(timeline); timeline_next(&walk);)
		for (uint32_t i = 0; i < walk.count; i++)
			if (!vec_push(&samples, walk.samples[i]))
				return error_no_memory();
	if (!sort_by_key(samples.items, samples.count, sizeof(*samples.items)))
		return error_no_memory();
	timelines->weight -= timeline->weight;
	timeline->packed.size = 0;
	*timeline = (struct timeline){.packed = timeline->packed};
	vec_each(sample, &samples)
		TRY(append(timelines, thread, *sample));
	return NULL;
}

struct error *timelines_init(struct timelines *timelines, struct loaded *loaded)
{
	*timelines = (struct timelines){.view = loaded_view(loaded)};
	TRY(call_tree_init_unsorted(&timelines->tree, timelines->view, GROUP_BY_FUNCTION));
	if (!vec_resize(&timelines->threads, timelines->view->profile->threads.count))
		return error_no_memory();
	if (!loaded_has_timeline(loaded))
		return add_totals(timelines);
	TRY(loaded_stream(loaded, add_samples, timelines));
	for (uint32_t thread = 0; thread < timelines->threads.count; thread++)
		if (timelines->threads.items[thread].is_out_of_order)
			TRY(put_in_order(timelines, thread));
	return NULL;
}

void timelines_fini(struct timelines *timelines)
{
	call_tree_fini(&timelines->tree);
	vec_each(timeline, &timelines->threads)
		buffer_fini(&timeline->packed);
	vec_fini(&timelines->threads);
}

char *timelines_thread_title(const struct timelines *timelines, uint32_t thread)
{
	const struct profile *profile = timelines->view->profile;
	const struct profile_thread *row = &profile->threads.items[thread];
	const struct profile_process *process = process_of(profile, thread);
	char rank[24] = "";
	if (process->rank != NO_INDEX)
		snprintf(rank, sizeof(rank), ", rank %u", process->rank);
	return text_format("%s (pid %u, tid %u%s)",
			   profile_text(profile, row->name ?: process->name), process->pid,
			   row->tid, rank);
}
