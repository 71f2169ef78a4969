#include "recorder/open_regions.h"

#include "base/clock.h"

// A sample from just before the change of files can be in either.
static const uint64_t overlap_ns = 2 * NS_PER_MS;

static int compare_marks(const void *left, const void *right)
{
	const struct profile_mark *a = left, *b = right;
	return COMPARE(a->thread, b->thread)	 ?: COMPARE(a->name, b->name)
	       ?: COMPARE(a->time, b->time) ?: COMPARE(a->kind, b->kind);
}

struct error *open_regions_end(struct profile *last, open_regions *out)
{
	vec_each(mark, &last->marks)
		if (mark->kind <= PROFILE_MARK_REGION_END && !vec_push(out, *mark))
			return error_no_memory();
	vec_sort(out, compare_marks);
	uint32_t count = 0;
	vec_each(mark, out) {
		if (mark->kind == PROFILE_MARK_REGION_BEGIN)
			out->items[count++] = *mark;
		else if (count && out->items[count - 1].thread == mark->thread &&
			 out->items[count - 1].name == mark->name)
			count--;
	}
	out->count = count;
	const struct profile_run *run = &last->runs.items[0];
	vec_each(begin, out) {
		struct profile_mark end = *begin;
		end.kind = PROFILE_MARK_REGION_END;
		end.time = run->start_time + run->duration_ns;
		if (!vec_push(&last->marks, end))
			return error_no_memory();
	}
	return NULL;
}

struct error *open_regions_begin(const open_regions *regions, const struct profile *last,
				 struct profile_rows *next)
{
	struct profile *profile = next->profile;
	vec_each(region, regions) {
		const struct profile_thread *row = &last->threads.items[region->thread];
		const struct thread_rows *thread = id_table_get(&next->threads, row->tid);
		if (row->end_time || !thread)
			continue;
		struct profile_mark begin = *region;
		begin.thread = thread->row;
		begin.time = MAX(begin.time, profile->runs.items[0].start_time - overlap_ns);
		TRY(profile_intern_string(profile, profile_text(last, begin.name), &begin.name));
		if (!vec_push(&profile->marks, begin))
			return error_no_memory();
	}
	return NULL;
}
