/* What the user has asked every view to leave out, as it was typed. Zeroed, it keeps everything.
 * Within one list any entry may match; a sample must pass every list. */
#pragma once

#include "base/containers/vec.h"

typedef VEC(const char *) filter_list;

struct filter {
	const char *event;   // NULL: the first that has samples
	const char *time;    // "A-B": from the start of each run, or by the clock
	const char *last;    // a length of time, up to the end of each run
	const char *region;  // its name
	filter_list threads; // lists of thread ids, or patterns for their names
	filter_list pids, ranks;
	filter_list states;  // lists of running, blocked and runnable
	filter_list modules; // patterns for the module of the sampled instruction
	filter_list focus;   // patterns for a function that must be on the stack
	filter_list hide;    // patterns for functions that are taken off the stacks
	filter_list only;    // patterns for the functions that are not
	filter_list root;    // patterns for a function at which stacks begin
	filter_list waiting; // patterns for functions whose time counts as waiting
	bool native;	     // the frames of interpreters and of OpenMP stay as they are
	bool no_inlines, fold_recursion;
	bool folds_unnamed; // unless `native`; commands set it for tables that people read
	bool keeps_idle_threads;
	bool may_match_nothing; // otherwise that is an error, which suggests other names
};

static inline bool filter_has_time(const struct filter *filter)
{
	return filter->time || filter->last;
}

/* Whether it takes functions off stacks, or needs one to be there. */
static inline bool filter_names_functions(const struct filter *filter)
{
	return filter->focus.count || filter->hide.count || filter->only.count ||
	       filter->root.count;
}
