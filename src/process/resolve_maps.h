/* Names a profile's frames from the mapping files that hold run-time addresses.
 *
 * Such a name belongs to a process, while a frame in a file is shared by all that
 * ran that file. Where processes disagree about a frame, it is split, and the
 * stacks of each are led through its own copy. */
#pragma once

#include "base/containers/id_map.h"
#include "process/frame_names.h"
#include "symbols/settings/settings.h"

/* The stacks that were replaced, by process. Zeroed, there are none. */
struct stack_splits {
	struct id_map stacks;
};

void stack_splits_fini(struct stack_splits *splits);

/* Does to a sample of the timeline what has been done to the profile's totals. */
void stack_splits_apply(const struct stack_splits *splits, const struct profile *profile,
			struct profile_activity *activity);

/* Every frame must have a location. The totals tell which process ran which frames. */
MUST_USE struct error *resolve_by_process_maps(struct frame_namer *namer,
					       const struct symbol_settings *settings,
					       struct stack_splits *splits);
