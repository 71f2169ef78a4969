#include "report/html/loops.h"

#include "analysis/loops/loops.h"
#include "base/text/text.h"

enum { VECTOR_WIDTHS = 12 }; // powers of two, in bits

struct loop_tallies {
	uint32_t self, total, scalar, vector[VECTOR_WIDTHS];
};

struct loop_marker {
	const struct profile *profile;
	struct html_tallies *tallies;
	struct loops loops;
	VEC(struct loop_tallies) of_loop;
	VEC(uint32_t) around; // by stack: the totals of the loops that it is in, as a set
};

static void loop_marker_fini(struct loop_marker *marker)
{
	loops_fini(&marker->loops);
	vec_fini(&marker->of_loop);
	vec_fini(&marker->around);
}

static bool is_marked(const struct loop *loop)
{
	return loop->line && loop->file && loop->total.weight;
}

/* The set must have been built by this function alone. Recursion can lead to a loop twice. */
static uint32_t join_once(struct html_tallies *tallies, uint32_t set, uint32_t tally)
{
	for (uint32_t at = set; at; at = tallies->sets.items[at].left)
		if (at == tally || tallies->sets.items[at].right == tally)
			return set;
	return html_tallies_join(tallies, set, tally);
}

static void find_loops_around(struct loop_marker *marker)
{
	const struct profile *profile = marker->profile;
	const struct profile_stack *stacks = profile->stacks.items;
	// At first it flags the stacks that lead to a total: no other is worth a set.
	uint32_t *around = marker->around.items;
	vec_each(total, &profile->totals)
		around[total->activity.stack] = 1;
	for (uint32_t i = profile->stacks.count; i--;)
		if (around[i] && stacks[i].parent != NO_INDEX)
			around[stacks[i].parent] = 1;
	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		if (!around[i] || stacks[i].parent == NO_INDEX) {
			around[i] = 0;
			continue;
		}
		around[i] = around[stacks[i].parent];
		uint32_t nest[DEEPEST_NEST];
		for (uint32_t n = loops_around(&marker->loops, profile, stacks[i].frame, nest);
		     n--;)
			if (is_marked(&marker->loops.list.items[nest[n]]))
				around[i] = join_once(
					marker->tallies, around[i],
					html_tally(marker->tallies,
						   &marker->of_loop.items[nest[n]].total));
	}
}

/* The set for the samples in a frame's own code. */
static uint32_t self_set(struct loop_marker *marker, uint32_t row)
{
	uint32_t loop = marker->loops.of_frame[row];
	if (loop == NO_INDEX || !is_marked(&marker->loops.list.items[loop]))
		return 0;
	const struct profile_frame *frame = &marker->profile->frames.items[row];
	struct loop_tallies *own = &marker->of_loop.items[loop];
	uint32_t work = frame_is_scalar(frame) ? html_tally(marker->tallies, &own->scalar) : 0;
	if (frame->work == PROFILE_WORK_VECTOR) {
		int width = MIN(__builtin_ctz(frame->vector_bits ?: 1), VECTOR_WIDTHS - 1);
		work = html_tally(marker->tallies, &own->vector[width]);
	}
	return html_tallies_join(marker->tallies, html_tally(marker->tallies, &own->self), work);
}

static void count_totals(struct loop_marker *marker)
{
	const struct profile *profile = marker->profile;
	for (uint32_t i = 0; i < profile->totals.count; i++) {
		uint32_t row = profile->totals.items[i].activity.stack;
		struct profile_stack stack = profile->stacks.items[row];
		if (stack.parent == NO_INDEX)
			continue;
		html_tallies_count(marker->tallies, i, self_set(marker, stack.frame));
		html_tallies_count(marker->tallies, i, marker->around.items[row]);
	}
}

static void write_loop(const struct loop *loop, const char *name, const struct loop_tallies *own,
		       struct json *json)
{
	json_begin_object(json, NULL);
	json_string(json, "name", name);
	json_string(json, "file", text_base_name(loop->file));
	json_unsigned(json, "first", loop->line);
	json_unsigned(json, "last", loop->end_line);
	json_bool(json, "is_unoptimised", loop->is_unoptimised);
	json_unsigned(json, "self", own->self);
	json_unsigned(json, "total", own->total);
	json_unsigned(json, "scalar", own->scalar);
	json_begin_array(json, "vectors");
	for (unsigned width = 0; width < VECTOR_WIDTHS; width++) {
		if (!own->vector[width])
			continue;
		json_begin_object(json, NULL);
		json_unsigned(json, "bits", 1U << width);
		json_unsigned(json, "tally", own->vector[width]);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

struct error *html_loops_write(const struct view *view, struct html_tallies *tallies,
			       struct json *json)
{
	SCOPED(groups_fini) struct groups functions = {0};
	SCOPED(loop_marker_fini)
	struct loop_marker marker = {.profile = view->profile, .tallies = tallies};
	TRY(groups_init(&functions, view->profile, GROUP_BY_FUNCTION));
	TRY(loops_init(&marker.loops, view, &functions));
	if (!marker.loops.list.count)
		return NULL;
	if (!vec_resize(&marker.of_loop, marker.loops.list.count) ||
	    !vec_resize(&marker.around, view->profile->stacks.count))
		return error_no_memory();
	find_loops_around(&marker);
	count_totals(&marker);
	json_begin_array(json, "loops");
	for (uint32_t i = 0; i < marker.loops.list.count; i++) {
		const struct loop *loop = &marker.loops.list.items[i];
		if (is_marked(loop))
			write_loop(loop, functions.list.items[loop->function].name,
				   &marker.of_loop.items[i], json);
	}
	json_end_array(json);
	return NULL;
}
