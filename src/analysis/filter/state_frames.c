#include "analysis/filter/state_frames.h"

#include "base/text/text.h"
#include "profile/state_names.h"

static uint64_t key_of(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

void state_frames_fini(struct state_frames *states)
{
	id_map_fini(&states->frames);
	id_map_fini(&states->stacks);
}

static struct error *make_frame(struct profile *profile, const struct profile_activity *activity,
				uint32_t *out)
{
	struct profile_module module = {.kind = PROFILE_MODULE_STATE, .process = NO_INDEX};
	struct profile_function function = {.module = profile->modules.count};
	struct profile_location location = {.caller = NO_INDEX};
	AUTO(free)
	char *name = text_format("[%s%s%s]", profile_state_names[activity->state].name,
				 activity->syscall ? ": " : "",
				 profile_text(profile, activity->syscall));
	TRY(profile_intern_string(profile, profile_state_names[activity->state].module,
				  &module.path));
	if (!name || !vec_push(&profile->modules, module))
		return error_no_memory();
	TRY(profile_intern_string(profile, name, &function.name));
	TRY(profile_intern_function(profile, &function, &location.function));
	struct profile_frame frame = {.module = function.module, .origin = FRAME_SAMPLED};
	TRY(profile_intern_location(profile, &location, &frame.location));
	*out = profile->frames.count;
	return vec_push(&profile->frames, frame) ? NULL : error_no_memory();
}

struct error *state_frames_add(struct state_frames *states, struct profile *profile,
			       struct profile_activity *activity)
{
	uint32_t stack = state_frames_find(states, activity);
	if (stack != NO_INDEX) {
		activity->stack = stack;
		return NULL;
	}
	uint64_t key = key_of(activity->state, activity->syscall);
	uint32_t frame = id_map_get(&states->frames, key);
	if (frame == NO_INDEX)
		TRY(make_frame(profile, activity, &frame));
	stack = profile->stacks.count;
	if (!id_map_set(&states->frames, key, frame) ||
	    !id_map_set(&states->stacks, key_of(activity->stack, frame), stack) ||
	    !vec_push(&profile->stacks, (struct profile_stack){activity->stack, {frame}}))
		return error_no_memory();
	activity->stack = stack;
	return NULL;
}

uint32_t state_frames_find(const struct state_frames *states,
			   const struct profile_activity *activity)
{
	if (activity->state == PROFILE_STATE_RUNNING)
		return activity->stack;
	uint32_t frame = id_map_get(&states->frames, key_of(activity->state, activity->syscall));
	return id_map_get(&states->stacks, key_of(activity->stack, frame));
}
