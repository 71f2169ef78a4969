#include "analysis/filter/window.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/text/suggest.h"
#include "base/text/text.h"

/* Reads "1.5", "1.5s" or "1500ms", if there is a number, and the blanks around it. */
static const char *read_moment(const char *text, uint64_t *out)
{
	text += strspn(text, " ");
	if (!isdigit((unsigned char)*text) && *text != '.')
		return text;
	char *end;
	double nanoseconds = strtod(text, &end) * NS_PER_SECOND;
	end += strspn(end, " ");
	if (strncasecmp(end, "ms", 2) == 0) {
		nanoseconds /= 1000;
		end++;
	}
	end += tolower((unsigned char)*end) == 's';
	*out = nanoseconds < 0x1p63 ? (uint64_t)nanoseconds : UINT64_MAX;
	return end + strspn(end, " ");
}

struct error *window_init(struct window *window, const struct filter *filter)
{
	*window = (struct window){.is_open_wide = !filter->time && !filter->region,
				  .from = 0,
				  .to = UINT64_MAX,
				  .region = filter->region};
	if (!filter->time)
		return NULL;
	const char *dash = read_moment(filter->time, &window->from);
	if (*dash != '-' || *read_moment(dash + 1, &window->to) || window->from >= window->to)
		return error_new(ERROR_USAGE,
				 "--time takes a range of seconds from the start, "
				 "such as 1.5-3, 2- or -500ms, not '%s'",
				 filter->time);
	return NULL;
}

void window_fini(struct window *window)
{
	vec_fini(&window->visits);
	vec_fini(&window->origins);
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
	vec_each(thread, &profile->threads) {
		uint32_t run = profile->processes.items[thread->process].run;
		if (!vec_push(&window->origins, profile->runs.items[run].start_time))
			return error_no_memory();
	}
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
	uint64_t origin = window->origins.items[thread];
	uint64_t end = sample->time - MIN(origin, sample->time);
	if (!profile_state_is_wait(sample->activity.state))
		return window->from <= end && end < window->to &&
		       (!window->region || is_in_region(window, thread, sample->time));
	uint64_t begin = MAX(end - MIN(sample->weight, end), window->from);
	end = MIN(end, window->to);
	if (begin >= end ||
	    (window->region && !is_in_region(window, thread, origin + begin + (end - begin) / 2)))
		return false;
	sample->time = origin + end;
	sample->weight = end - begin;
	return true;
}
