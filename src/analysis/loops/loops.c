#include "analysis/loops/loops.h"

#include "analysis/loops/loop_costs.h"
#include "base/text/text.h"

/* One of the profile's rows for a loop. */
struct copy {
	uint32_t location, function;
	const char *file; // its last part, as units spell one path in different ways
	uint64_t start;	  // its line or address
	uint32_t level;	  // the loops around it that begin there too
};

bool frame_is_unoptimised(const struct profile *profile, const struct profile_frame *frame)
{
	return profile_outermost_function(profile, frame->location)->flags &
	       PROFILE_FUNCTION_UNOPTIMISED;
}

void loops_fini(struct loops *loops)
{
	vec_fini(&loops->list);
	free(TAKE(loops->of_frame));
	free(TAKE(loops->of_location));
}

uint32_t loops_around(const struct loops *loops, const struct profile *profile, uint32_t frame,
		      uint32_t out[DEEPEST_NEST])
{
	if (loops->of_frame[frame] == NO_INDEX)
		return 0;
	uint32_t count = 0;
	for (uint32_t row = profile->frames.items[frame].loop;
	     count < DEEPEST_NEST && row != NO_INDEX && loops->of_location[row] != NO_INDEX;
	     row = profile->locations.items[row].caller)
		out[count++] = loops->of_location[row];
	return count;
}

/* The row of the loop around one, if both were written in one function. */
static uint32_t enclosing_row(const struct profile *profile, const struct groups *functions,
			      uint32_t row)
{
	uint32_t outer = profile->locations.items[row].caller;
	bool is_loop = outer != NO_INDEX && profile->locations.items[outer].loop_kind;
	return is_loop && functions->of[outer] == functions->of[row] ? outer : NO_INDEX;
}

static uint64_t start_of(const struct profile_location *location)
{
	return location->line ?: location->loop_address;
}

static struct copy copy_at(const struct profile *profile, const struct groups *functions,
			   uint32_t row)
{
	const struct profile_location *location = &profile->locations.items[row];
	struct copy copy = {.location = row,
			    .function = functions->of[row],
			    .file = text_base_name(profile_text(profile, location->file)),
			    .start = start_of(location)};
	while (copy.level < DEEPEST_NEST &&
	       (row = enclosing_row(profile, functions, row)) != NO_INDEX &&
	       start_of(&profile->locations.items[row]) == copy.start)
		copy.level++;
	return copy;
}

static int compare_loops(const struct copy *a, const struct copy *b)
{
	return COMPARE(a->function, b->function) ?:
	       strcmp(a->file, b->file)		 ?:
	       COMPARE(a->start, b->start)	 ?:
						   COMPARE(a->level, b->level);
}

static int compare_copies(const void *left, const void *right)
{
	const struct copy *a = left, *b = right;
	return compare_loops(a, b) ?: COMPARE(a->location, b->location);
}

static struct loop loop_of_copy(const struct profile *profile, const struct copy *copy)
{
	const struct profile_location *location = &profile->locations.items[copy->location];
	return (struct loop){.function = copy->function,
			     .location = copy->location,
			     .file = location->file ? profile_text(profile, location->file) : NULL,
			     .line = location->line,
			     .address = location->loop_address,
			     .parent = NO_INDEX,
			     .depth = 1,
			     .is_innermost = true};
}

/* Copies can differ in depth, as when a turn of the outer loop is peeled off. The deepest holds. */
static void add_copy(struct loops *loops, const struct profile_location *location, uint32_t parent)
{
	struct loop *loop = vec_last(&loops->list);
	loop->is_innermost &= location->loop_kind == PROFILE_LOOP_INNERMOST;
	if (loop->line)
		loop->end_line = MAX(MAX(loop->end_line, loop->line), location->loop_end);
	else
		loop->end_address = MAX(loop->end_address, loop->address + location->loop_end);
	if (parent < loops->list.count - 1 && loops->list.items[parent].depth >= loop->depth &&
	    loops->list.items[parent].depth < DEEPEST_NEST) {
		loop->parent = parent;
		loop->depth = loops->list.items[parent].depth + 1;
	}
}

static struct error *list_loops(struct loops *loops, const struct profile *profile,
				const struct groups *functions, uint32_t *of_location)
{
	SCOPED(vec_fini) VEC(struct copy) copies = {0};
	for (uint32_t row = 0; row < profile->locations.count; row++) {
		of_location[row] = NO_INDEX;
		if (profile->locations.items[row].loop_kind &&
		    !vec_push(&copies, copy_at(profile, functions, row)))
			return error_no_memory();
	}
	vec_sort(&copies, compare_copies);
	vec_each(copy, &copies) {
		if ((copy == copies.items || compare_loops(copy - 1, copy) != 0) &&
		    !vec_push(&loops->list, loop_of_copy(profile, copy)))
			return error_no_memory();
		uint32_t outer = enclosing_row(profile, functions, copy->location);
		add_copy(loops, &profile->locations.items[copy->location],
			 outer == NO_INDEX ? NO_INDEX : of_location[outer]);
		of_location[copy->location] = loops->list.count - 1;
	}
	return NULL;
}

struct error *loops_init(struct loops *loops, const struct view *view,
			 const struct groups *functions)
{
	const struct profile *profile = view->profile;
	uint32_t *of_location = loops->of_location =
		calloc(profile->locations.count + 1ULL, sizeof(uint32_t));
	loops->of_frame = calloc(profile->frames.count + 1ULL, sizeof(uint32_t));
	if (!of_location || !loops->of_frame)
		return error_no_memory();
	TRY(list_loops(loops, profile, functions, of_location));
	for (uint32_t i = 0; i < profile->frames.count; i++) {
		const struct profile_frame *frame = &profile->frames.items[i];
		loops->of_frame[i] = frame->work && frame->loop != NO_INDEX
					     ? of_location[frame->loop]
					     : NO_INDEX;
	}
	return loop_costs_add(loops, profile);
}
