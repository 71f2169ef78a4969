/* The part of jit_code.h that makes and names a profile's frames. */
#include "base/text.h"
#include "process/jit_code.h"
#include "profile/profile.h"

#define ORIGIN_BITS 4

struct error *jit_code_intern_frame(struct jit_code *jit, struct profile *profile, uint32_t module,
				    uint64_t runtime_addr, enum frame_origin origin, uint32_t *out)
{
	uint64_t key = runtime_addr << ORIGIN_BITS | origin;
	uint32_t piece = jit_history_find(&jit->history, runtime_addr, jit->now);
	uint32_t row = id_map_get(&jit->latest_sightings, key);
	uint32_t generation = 1;

	if (row != NO_INDEX) {
		struct jit_sighting *latest = &jit->sightings.items[row];
		if (latest->piece == piece && latest->epoch == jit->epoch) {
			latest->last_time = jit->now;
			*out = latest->frame;
			return NULL;
		}
		generation += profile->frames.items[latest->frame].generation;
	}
	TRY(profile_intern_frame(profile, module, runtime_addr, generation, origin, out));

	struct jit_sighting sighting = {jit->now, jit->now, *out,    jit->epoch,
					piece,	  NO_INDEX, NO_INDEX};
	if (!vec_push(&jit->sightings, sighting) ||
	    !id_map_set(&jit->latest_sightings, key, jit->sightings.count - 1))
		return error_no_memory();
	return NULL;
}

static struct error *name_frame(struct profile *profile, struct profile_frame *frame,
				const struct symbol_frame *source, uint64_t function_addr)
{
	struct profile_function function = {.address = function_addr, .module = frame->module};
	struct profile_location location = {.line = source->line, .caller = NO_INDEX};

	TRY(profile_intern_string(profile, source->linkage_name, &function.name));
	TRY(profile_intern_string(profile, source->file, &location.file));
	TRY(profile_intern_function(profile, &function, &location.function));
	TRY(profile_intern_string(profile, "jitdump", &frame->provider));
	return profile_intern_location(profile, &location, &frame->location);
}

static struct error *name_sighting(const struct jit_history *history, struct profile *profile,
				   const struct jit_sighting *sighting)
{
	struct profile_frame *frame = &profile->frames.items[sighting->frame];
	struct symbol_frame first =
		jit_history_describe(history, sighting->first_named, frame->address);
	struct symbol_frame last =
		jit_history_describe(history, sighting->last_named, frame->address);
	uint64_t function_addr = history->pieces.items[sighting->last_named].start;

	if (first.linkage_name == last.linkage_name)
		return name_frame(profile, frame, &last, function_addr);

	// The code was replaced between two samples that the dump came too late to tell apart.
	AUTO(free) char *either = text_format("[%s or %s]", first.linkage_name, last.linkage_name);
	if (!either)
		return error_no_memory();
	return name_frame(profile, frame, &(struct symbol_frame){.linkage_name = either},
			  function_addr);
}

static struct error *update_name(const struct jit_history *history, struct profile *profile,
				 struct jit_sighting *sighting)
{
	uint64_t addr = profile->frames.items[sighting->frame].address;
	uint32_t last = jit_history_find(history, addr, sighting->last_time);
	uint32_t first = jit_history_find(history, addr, sighting->first_time);

	// Some runtimes announce code only once it runs.
	first = first == NO_INDEX ? last : first;
	last = last == NO_INDEX ? first : last;
	if (first == sighting->first_named && last == sighting->last_named)
		return NULL;
	sighting->first_named = first;
	sighting->last_named = last;
	return first == NO_INDEX ? NULL : name_sighting(history, profile, sighting);
}

struct error *jit_code_name_frames(struct jit_code *jit, struct profile *profile)
{
	TRY(jit_code_advance(jit, jit->now));
	if (jit->pieces_at_naming != jit->history.pieces.count)
		jit->sightings_named = 0;
	jit->pieces_at_naming = jit->history.pieces.count;
	for (; jit->sightings_named < jit->sightings.count; jit->sightings_named++)
		TRY(update_name(&jit->history, profile,
				&jit->sightings.items[jit->sightings_named]));
	return NULL;
}
