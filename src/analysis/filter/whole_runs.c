#include "analysis/filter/whole_runs.h"

#include "base/clock.h"
#include "profile/parts.h"

struct time_span calendar_of(const struct profile_run *run)
{
	return (struct time_span){run->start_unix_ns, run->start_unix_ns + run->duration_ns};
}

static void widen(struct time_span *span, const struct profile_run *run)
{
	struct time_span own = calendar_of(run);
	if (run->rotation_id)
		*span = (struct time_span){span->to ? MIN(span->from, own.from) : own.from,
					   MAX(span->to, own.to)};
}

struct time_span calendar_of_rotating(const struct profile *profile)
{
	struct time_span span = {0};
	vec_each(run, &profile->runs)
		widen(&span, run);
	return span;
}

struct error *whole_runs_add(struct whole_runs *whole, const struct profile_run *part)
{
	uint32_t known = id_map_get(&whole->by_id, part->rotation_id);
	if (known != NO_INDEX)
		parts_join_runs(&whole->runs.items[known], part);
	else if (part->rotation_id &&
		 (!id_map_set(&whole->by_id, part->rotation_id, whole->runs.count) ||
		  !vec_push(&whole->runs, *part)))
		return error_no_memory();
	widen(&whole->calendar, known == NO_INDEX ? part : &whole->runs.items[known]);
	return NULL;
}

void whole_runs_fini(struct whole_runs *whole)
{
	vec_fini(&whole->runs);
	id_map_fini(&whole->by_id);
}

static int compare_starts(const void *left, const void *right)
{
	const struct profile_run *const *a = left, *const *b = right;
	return COMPARE((*a)->start_unix_ns, (*b)->start_unix_ns);
}

struct error *whole_runs_align(struct profile *profile)
{
	SCOPED(vec_fini) VEC(struct profile_run *) runs = {0};
	vec_each(run, &profile->runs)
		if (run->rotation_id && !vec_push(&runs, run))
			return error_no_memory();
	vec_sort(&runs, compare_starts);
	uint64_t first = calendar_of_rotating(profile).from, reached = first, between_ns = 0;
	vec_each(each, &runs) {
		struct profile_run *run = *each;
		uint64_t later_ns = run->start_unix_ns - first;
		between_ns += clock_excess(run->start_unix_ns, reached);
		reached = MAX(reached, calendar_of(run).to);
		run->start_unix_ns = first;
		run->start_time -= later_ns;
		run->duration_ns += later_ns;
		run->missing_ns += between_ns;
	}
	return NULL;
}
