#include "process/jit_frames.h"

#include "base/text/text.h"
#include "process/function_names.h"

#define ORIGIN_BITS 4

void jit_frames_fini(struct jit_frames *frames)
{
	vec_fini(&frames->uses);
	id_map_fini(&frames->latest_sightings);
}

struct error *jit_frames_intern(struct jit_frames *frames, const struct jit_code *jit,
				struct profile *profile, uint32_t module, uint64_t runtime_addr,
				enum frame_origin origin, uint32_t *out)
{
	uint64_t key = runtime_addr << ORIGIN_BITS | origin;
	uint32_t piece = jit_history_find(&jit->history, runtime_addr, jit->now);
	uint32_t row = id_map_get(&frames->latest_sightings, key);
	uint32_t generation = 1;

	if (row != NO_INDEX) {
		struct jit_frame_use *latest = &frames->uses.items[row];
		if (latest->piece == piece && latest->epoch == jit->epoch) {
			latest->last_time = jit->now;
			*out = latest->frame;
			return NULL;
		}
		generation += profile->frames.items[latest->frame].generation;
	}
	TRY(profile_intern_frame(profile, module, runtime_addr, generation, origin, out));

	struct jit_frame_use use = {.first_time = jit->now,
				    .last_time = jit->now,
				    .frame = *out,
				    .epoch = jit->epoch,
				    .piece = piece,
				    .first_named = NO_INDEX,
				    .last_named = NO_INDEX};
	if (!vec_push(&frames->uses, use) ||
	    !id_map_set(&frames->latest_sightings, key, frames->uses.count - 1))
		return error_no_memory();
	return NULL;
}

static struct error *name_frame(struct profile *profile, struct profile_frame *frame,
				const struct symbol_frame *source, struct profile_function function)
{
	struct profile_location location = {.line = source->line, .caller = NO_INDEX};

	TRY(profile_intern_string(profile, source->file, &location.file));
	TRY(profile_intern_function(profile, &function, &location.function));
	TRY(profile_intern_string(profile, "jitdump", &frame->provider));
	return profile_intern_location(profile, &location, &frame->location);
}

static struct error *set_name(struct profile *profile, struct profile_function *function,
			      const char *name)
{
	TRY(profile_intern_string(profile, name, &function->name));
	return function_rename(profile, function, false);
}

static struct error *name_use(const struct jit_history *history, struct profile *profile,
			      const struct jit_frame_use *use)
{
	struct profile_frame *frame = &profile->frames.items[use->frame];
	struct symbol_frame first = jit_history_describe(history, use->first_named, frame->address);
	struct symbol_frame last = jit_history_describe(history, use->last_named, frame->address);
	struct profile_function function = {.address = history->pieces.items[use->last_named].start,
					    .module = frame->module};
	struct profile_function earlier = function;
	TRY(set_name(profile, &earlier, first.linkage_name));
	TRY(set_name(profile, &function, last.linkage_name));
	if (first.linkage_name == last.linkage_name)
		return name_frame(profile, frame, &last, function);
	if (earlier.name == function.name) // two tiers, whose lines lie at different addresses
		return name_frame(profile, frame, &(struct symbol_frame){0}, function);

	// The code was replaced between two samples that the dump came too late to tell apart.
	AUTO(free)
	char *either = text_format("[%s or %s]", profile_text(profile, earlier.name),
				   profile_text(profile, function.name));
	if (!either)
		return error_no_memory();
	TRY(profile_intern_string(profile, either, &function.name));
	return name_frame(profile, frame, &(struct symbol_frame){0}, function);
}

static struct error *update_name(const struct jit_history *history, struct profile *profile,
				 struct profile_writer *writer, struct jit_frame_use *use)
{
	uint64_t addr = profile->frames.items[use->frame].address;
	uint32_t last = jit_history_find(history, addr, use->last_time);
	uint32_t first = jit_history_find(history, addr, use->first_time);

	// Some runtimes announce code only once it runs.
	first = first == NO_INDEX ? last : first;
	last = last == NO_INDEX ? first : last;
	if (first == use->first_named && last == use->last_named)
		return NULL;
	use->first_named = first;
	use->last_named = last;
	if (first == NO_INDEX)
		return NULL;
	TRY(name_use(history, profile, use));
	return writer ? profile_writer_mark(writer, TABLE_FRAMES, use->frame) : NULL;
}

static bool is_settled(const struct jit_frame_use *use, const struct jit_code *jit)
{
	return use->epoch != jit->epoch && jit->history.pieces.count &&
	       use->last_time < vec_last(&jit->history.pieces)->born;
}

struct error *jit_frames_name(struct jit_frames *frames, const struct jit_code *jit,
			      struct profile *profile, struct profile_writer *writer, bool is_last)
{
	if (is_last || frames->pieces_at_naming != jit->history.pieces.count)
		frames->named = is_last ? 0 : frames->settled;
	frames->pieces_at_naming = jit->history.pieces.count;
	for (; frames->named < frames->uses.count; frames->named++)
		TRY(update_name(&jit->history, profile, writer,
				&frames->uses.items[frames->named]));
	while (frames->settled < frames->uses.count &&
	       is_settled(&frames->uses.items[frames->settled], jit))
		frames->settled++;
	return NULL;
}
