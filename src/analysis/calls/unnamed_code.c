#include "analysis/calls/unnamed_code.h"

static const struct profile_frame *frame_of(const struct profile *profile, uint32_t stack)
{
	struct profile_stack row = profile->stacks.items[stack];
	return row.parent == NO_INDEX ? NULL : &profile->frames.items[row.frame];
}

/* "[caller unknown]", which stands where jumps have left no trace. */
static bool is_gap(const struct profile *profile, const struct profile_frame *frame)
{
	return frame && !frame->address &&
	       profile->modules.items[frame->module].kind == PROFILE_MODULE_UNKNOWN;
}

uint32_t unnamed_code_owner(const struct profile *profile, struct profile_stack stack)
{
	uint32_t module = profile->frames.items[stack.frame].module, owner = stack.parent;
	if (is_gap(profile, frame_of(profile, owner)))
		owner = profile->stacks.items[owner].parent;
	const struct profile_frame *caller = frame_of(profile, owner);
	// A caller with a line is in no stripped file, and that line's self time must stay its own.
	if (!caller || caller->module != module ||
	    profile->modules.items[module].kind != PROFILE_MODULE_FILE ||
	    profile->locations.items[caller->location].line)
		return NO_INDEX;
	return owner;
}
