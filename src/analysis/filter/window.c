#include "analysis/filter/window.h"

#include "base/text/suggest.h"
#include "base/text/text.h"

static const char *read_bound(const char *text, struct clock_time *clock, uint64_t *ns)
{
	const char *rest = time_text_read_clock(text, clock);
	rest = clock->is_set ? rest : time_text_read_length(text, ns);
	return rest + strspn(rest, " ");
}

static bool read_range(struct window *window, const char *text)
{
	struct time_span *span = &window->span;
	const char *dash = read_bound(text, &window->from_clock, &span->from);
	if (*dash != '-' || *read_bound(dash + 1, &window->to_clock, &span->to))
		return false;
	// "14:05-10" could mean several things.
	if (window->from_clock.is_set || window->to_clock.is_set)
		return !span->from && span->to == UINT64_MAX;
	return span->from < span->to;
}

struct error *window_init(struct window *window, const struct filter *filter)
{
	*window = (struct window){.is_open_wide = !filter_has_time(filter) && !filter->region,
				  .span.to = UINT64_MAX,
				  .region = filter->region};
	if (filter->time && filter->last)
		return error_new(ERROR_USAGE,
				 "--time and --last both set a range, so give only one");
	if (filter->time && !read_range(window, filter->time))
		return error_new(
			ERROR_USAGE,
			"--time takes a range of seconds from the start, such as 1.5-3, 2- "
			"or -500ms, or of clock times, such as 14:05-14:10; not '%s'",
			filter->time);
	return filter->last ? window_read_last(filter->last, &window->last_ns) : NULL;
}

struct error *window_read_last(const char *text, uint64_t *ns)
{
	*ns = 0;
	if (*time_text_read_length(text, ns) || !*ns)
		return error_new(ERROR_USAGE,
				 "--last takes a length of time, such as 30s, 5m or 2h, not '%s'",
				 text);
	return NULL;
}

void window_fini(struct window *window)
{
	vec_fini(&window->visits);
	vec_fini(&window->of_thread);
}

/* A time of day is that of the run's latest day that has it, or else the nearest to the run. The
 * end comes next after the start. */
static struct time_span calendar_span(const struct window *window, struct time_span run)
{
	const struct clock_time *from = &window->from_clock, *to = &window->to_clock;
	const struct clock_time *first = from->is_set ? from : to;
	uint64_t at = clock_time_near(first, run.to, 0),
		 before = clock_time_near(first, run.to, -1);
	if (at > run.to && clock_excess(run.from, before) < at - run.to)
		at = before;
	if (!from->is_set || !to->is_set)
		return from->is_set ? (struct time_span){at, UINT64_MAX}
				    : (struct time_span){0, at};
	return (struct time_span){at, clock_time_near(to, at, clock_time_near(to, at, 0) <= at)};
}

/* `rotating` is what the rotating recordings in the run's own profile span. */
static struct error *find_run_window(const struct window *window, const struct profile_run *run,
				     struct time_span rotating, struct run_window *out)
{
	const struct whole_runs *all = window->whole_runs;
	uint32_t known = all ? id_map_get(&all->by_id, run->rotation_id) : NO_INDEX;
	const struct profile_run *whole = known == NO_INDEX ? run : &all->runs.items[known];
	struct time_span axis = !run->rotation_id   ? calendar_of(run)
				: known == NO_INDEX ? rotating
						    : all->calendar;
	*out = (struct run_window){whole->start_time - (whole->start_unix_ns - axis.from),
				   window->span};
	if (window->last_ns)
		out->span.from = clock_excess(axis.to - axis.from, window->last_ns);
	if (!window->from_clock.is_set && !window->to_clock.is_set)
		return NULL;
	if (!run->start_unix_ns && run->duration_ns)
		return error_new(ERROR_USAGE, "the profile does not say when it began; "
					      "give --time in seconds from its start");
	// By the part's own reading of the calendar, which may have been set since the run began.
	uint64_t origin_ns = run->start_unix_ns - (run->start_time - out->origin);
	struct time_span span = calendar_span(window, axis);
	out->span = (struct time_span){clock_excess(span.from, origin_ns),
				       clock_excess(span.to, origin_ns)};
	return NULL;
}

struct error *window_span(const struct window *window, const struct profile *profile,
			  struct time_span *out)
{
	*out = (struct time_span){.from = UINT64_MAX};
	struct time_span rotating = calendar_of_rotating(profile);
	vec_each(run, &profile->runs) {
		struct run_window own;
		TRY(find_run_window(window, run, rotating, &own));
		out->from = MIN(out->from, own.span.from);
		out->to = MAX(out->to, MIN(own.span.to, run->duration_ns));
	}
	out->from = MIN(out->from, out->to);
	return NULL;
}

static int compare_marks(const void *left, const void *right)
{
	const struct profile_mark *a = left, *b = right;
	return COMPARE(a->thread, b->thread) ?: COMPARE(a->time, b->time) ?: COMPARE(a->kind, b->kind);
}

static struct error *find_visits(struct window *window, const struct profile *profile)
{
	SCOPED(vec_fini) VEC(struct profile_mark) marks = {0};
	vec_each(mark, &profile->marks)
		if (mark->kind <= PROFILE_MARK_REGION_END &&
		    text_equal(profile_text(profile, mark->name), window->region) &&
		    !vec_push(&marks, *mark))
			return error_no_memory();
	vec_sort(&marks, compare_marks);
	uint32_t depth = 0;
	vec_each(mark, &marks) {
		if (mark != marks.items && mark[-1].thread != mark->thread)
			depth = 0;
		if (mark->kind == PROFILE_MARK_REGION_END) {
			if (depth && !--depth)
				vec_last(&window->visits)->end = mark->time;
		} else if (!depth++ &&
			   !vec_push(&window->visits,
				     (struct region_visit){mark->thread, mark->time, UINT64_MAX})) {
			return error_no_memory();
		}
	}
	return NULL;
}

struct error *window_bind(struct window *window, const struct profile *profile)
{
	if (window->is_open_wide)
		return NULL;
	AUTO(free) struct run_window *of_run = calloc(profile->runs.count + 1ULL, sizeof(*of_run));
	if (!of_run)
		return error_no_memory();
	struct time_span rotating = calendar_of_rotating(profile);
	for (uint32_t run = 0; run < profile->runs.count; run++)
		TRY(find_run_window(window, &profile->runs.items[run], rotating, &of_run[run]));
	vec_each(thread, &profile->threads)
		if (!vec_push(&window->of_thread,
			      of_run[profile->processes.items[thread->process].run]))
			return error_no_memory();
	return window->region ? find_visits(window, profile) : NULL;
}

struct error *window_check_region(const char *region, const struct profile *profile)
{
	struct suggestions nearest = {.wanted = region};
	vec_each(count, &profile->counts) {
		if (text_equal(profile_text(profile, count->region), region))
			return NULL;
		if (count->region)
			suggestions_offer(&nearest, profile_text(profile, count->region));
	}
	vec_each(mark, &profile->marks) {
		if (mark->kind != PROFILE_MARK_REGION_BEGIN)
			continue;
		if (text_equal(profile_text(profile, mark->name), region))
			return NULL;
		suggestions_offer(&nearest, profile_text(profile, mark->name));
	}
	return suggestions_advise(
		&nearest, error_new(ERROR_NOT_FOUND, "no region '%s' was recorded", region));
}

static bool is_in_region(const struct window *window, uint32_t thread, uint64_t time)
{
	const struct region_visit *visits = window->visits.items;
	uint32_t low = 0, high = window->visits.count;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		if ((COMPARE(visits[middle].thread, thread)
			     ?: COMPARE(visits[middle].begin, time)) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low && visits[low - 1].thread == thread && time <= visits[low - 1].end;
}

bool window_keeps(const struct window *window, struct profile_sample *sample)
{
	uint32_t thread = sample->activity.thread;
	struct run_window own = window->of_thread.items[thread];
	bool is_wait = profile_state_is_wait(sample->activity.state);
	uint64_t end = clock_since(sample->time, own.origin), weight = sample->weight;
	if (!time_span_clips(own.span, is_wait, &end, &weight) ||
	    (window->region &&
	     !is_in_region(window, thread, is_wait ? own.origin + end - weight / 2 : sample->time)))
		return false;
	sample->time = is_wait ? own.origin + end : sample->time;
	sample->weight = weight;
	return true;
}
