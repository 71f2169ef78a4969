/* The filters that a person has applied in the browser, in order, so that each can be undone. */
#pragma once

#include "analysis/filter/filter.h"
#include "analysis/view.h"
#include "base/io/buffer.h"

struct filter_step {
	const char *option;	// as on the command line, without its dashes; static
	char *value;		// as it is shown
	char *pattern;		// or NULL, if that is the value
	struct time_span range; // for "time"
	bool is_added;		// to the earlier ones of its option, which it otherwise replaces
};

/* Zeroed, it has none. */
struct filter_steps {
	VEC(struct filter_step) list;
	struct filter lasting; // what cannot be undone: it has no lists
};

/* Begins with those of the command line. */
MUST_USE struct error *filter_steps_init(struct filter_steps *steps, const struct filter *given);
void filter_steps_fini(struct filter_steps *steps);

/* With `is_exact`, the value is a whole name and no pattern. */
MUST_USE struct error *filter_steps_add(struct filter_steps *steps, const char *option,
					const char *value, bool is_exact);
MUST_USE struct error *filter_steps_add_range(struct filter_steps *steps, struct time_span range);

/* From a line such as "focus solve" or "--time 1-2". */
MUST_USE struct error *filter_steps_add_typed(struct filter_steps *steps, const char *line,
					      const struct profile *profile);

void filter_steps_remove(struct filter_steps *steps, uint32_t index);

/* The step that sets the range of time, or NULL. */
const struct filter_step *filter_steps_range(const struct filter_steps *steps);

/* The filter that they make, but for the range. It borrows from them. */
MUST_USE struct error *filter_steps_build(const struct filter_steps *steps, struct filter *out);
void filter_steps_release(struct filter *built);

/* Appends those that are in force, as options. */
void filter_steps_describe(const struct filter_steps *steps, struct buffer *out);
