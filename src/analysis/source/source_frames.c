#include "analysis/source/source_frames.h"

// Labels are numbered by their roles, and regions from the last of these.
enum change { AS_INFERRED = OPENMP_ROLE_COUNT, OUTSIDE_INLINE, IN_REGION };

void source_frames_fini(struct source_frames *frames)
{
	id_map_fini(&frames->made);
}

static bool is_outlined(const struct profile *profile, uint32_t location)
{
	return profile_function_at(profile, location)->flags & PROFILE_FUNCTION_OUTLINED;
}

static struct error *unwrap_body(struct profile *profile, uint32_t *location)
{
	uint32_t chain[PROFILE_MAX_CHAIN];
	size_t length = profile_chain(profile, *location, chain);
	if (length < 2 || !is_outlined(profile, chain[length - 2]))
		return NULL;
	// The wrapper's function has the address, and the inlined one the line.
	uint32_t function = profile->locations.items[chain[--length]].function;
	while (length > 1 && is_outlined(profile, chain[length - 2]))
		length--;
	for (*location = NO_INDEX; length--; function = NO_INDEX) {
		struct profile_location link = profile->locations.items[chain[length]];
		link.function = function == NO_INDEX ? link.function : function;
		link.caller = *location;
		TRY(profile_intern_location(profile, &link, location));
	}
	return NULL;
}

struct error *source_frames_tidy(struct profile *profile)
{
	vec_each(frame, &profile->frames) {
		if (profile->locations.items[frame->location].caller == NO_INDEX)
			continue;
		const struct profile_function *function =
			profile_outermost_function(profile, frame->location);
		if (frame->origin == FRAME_TAIL_CALL && frame->address == function->address)
			while (profile->locations.items[frame->location].caller != NO_INDEX)
				frame->location = profile->locations.items[frame->location].caller;
		else if (function->flags & PROFILE_FUNCTION_OUTLINED)
			TRY(unwrap_body(profile, &frame->location));
	}
	return NULL;
}

static struct error *give_label(struct profile *profile, enum openmp_role role,
				struct profile_frame *frame)
{
	struct profile_function function = {.module = frame->module};
	struct profile_location location = {.caller = NO_INDEX};
	frame->loop = NO_INDEX; // the runtime's own
	TRY(profile_intern_string(profile, openmp_role_labels[role], &function.name));
	TRY(profile_intern_function(profile, &function, &location.function));
	return profile_intern_location(profile, &location, &frame->location);
}

static struct error *change_frame(struct source_frames *frames, unsigned change, uint32_t *row)
{
	struct profile *profile = frames->profile;
	uint64_t key = (uint64_t)change << 32 | *row;
	struct profile_frame frame = profile->frames.items[*row];
	*row = id_map_get(&frames->made, key);
	if (*row != NO_INDEX)
		return NULL;
	if (change == AS_INFERRED)
		frame.origin = FRAME_OTHER_THREAD;
	else if (change == OUTSIDE_INLINE)
		frame.location = profile->locations.items[frame.location].caller;
	else if (change > IN_REGION)
		frame.region = change - IN_REGION;
	else
		TRY(give_label(profile, change, &frame));
	if (frame.location == NO_INDEX)
		return NULL;
	*row = profile->frames.count;
	return vec_push(&profile->frames, frame) && id_map_set(&frames->made, key, *row)
		       ? NULL
		       : error_no_memory();
}

struct error *source_frame_as_inferred(struct source_frames *frames, uint32_t *frame)
{
	return change_frame(frames, AS_INFERRED, frame);
}

struct error *source_frame_as_label(struct source_frames *frames, enum openmp_role role,
				    uint32_t *frame)
{
	return change_frame(frames, role, frame);
}

struct error *source_frame_in_region(struct source_frames *frames, uint32_t region, uint32_t *frame)
{
	return change_frame(frames, IN_REGION + region, frame);
}

struct error *source_frame_outside_inline(struct source_frames *frames, uint32_t *frame)
{
	return change_frame(frames, OUTSIDE_INLINE, frame);
}
