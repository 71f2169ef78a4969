/* The profile: the one model behind every recording, import, report and export.
 *
 * It is a set of tables (see rows.h) and holds samples only as totals, so its size follows the
 * number of distinct stacks and not the length of the run. A timeline streams past it: in through
 * writer.h, out through reader.h.
 *
 * Read the tables directly. Append to the plain ones with vec_push() and change their rows at
 * will; add to the interned ones only through the functions below. Adding a row may move its
 * table. A profile is used by one thread at a time, or only read. */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/hash_index.h"
#include "base/containers/vec.h"
#include "base/error.h"
#include "base/stack_kinds.h"
#include "profile/rows.h"

/* The reader fills tables without indexing them, since most views intern nothing, so an index first
 * catches up. It holds only the first of equal rows, of which a damaged file has many. */
struct row_index {
	struct hash_index hashes;
	uint32_t rows_seen;
};

struct profile {
	// Plain tables.
	VEC(struct profile_run) runs;
	VEC(struct profile_event) events;
	VEC(struct profile_process) processes;
	VEC(struct profile_thread) threads;
	VEC(struct profile_module) modules;
	VEC(struct profile_mapping) mappings;
	VEC(struct profile_note) notes;
	VEC(struct profile_fact) facts;
	VEC(struct profile_count) counts;
	VEC(struct profile_mark) marks;
	VEC(struct profile_size) sizes;
	VEC(struct profile_wait) waits;

	// Interned tables. Of their rows, only what follows a frame's origin may change.
	VEC(const char *) strings;
	VEC(struct profile_function) functions;
	VEC(struct profile_location) locations;
	VEC(struct profile_frame) frames;
	VEC(struct profile_stack) stacks;
	VEC(struct profile_total) totals;

	// Private.
	struct arena text;
	struct row_index string_index, function_index, location_index, frame_index, stack_index,
		total_index, module_index;
	struct row_index part_indices[4];
};

struct error *profile_new(struct profile **out);
void profile_free(struct profile *profile);
DEFINE_AUTO(profile_free, struct profile)

/* Both copy the text. NULL is the empty string; a NUL ends the bytes early. */
struct error *profile_intern_string(struct profile *profile, const char *text, profile_string *out);
struct error *profile_intern_bytes(struct profile *profile, const char *bytes, size_t size,
				   profile_string *out);

/* Never NULL, and valid as long as the profile. It can hold any byte: escape it for output. */
static inline const char *profile_text(const struct profile *profile, profile_string string)
{
	return profile->strings.items[string];
}

/* NULL for the empty string. */
static inline const char *profile_text_or_null(const struct profile *profile, profile_string string)
{
	return string ? profile_text(profile, string) : NULL;
}

/* The last location of an inline chain. */
static inline uint32_t profile_outermost(const struct profile *profile, uint32_t location)
{
	while (profile->locations.items[location].caller != NO_INDEX)
		location = profile->locations.items[location].caller;
	return location;
}

/* The function whose code holds a location. */
static inline const struct profile_function *
profile_outermost_function(const struct profile *profile, uint32_t location)
{
	return &profile->functions.items
			[profile->locations.items[profile_outermost(profile, location)].function];
}

/* Each gives the index of the equal row, which it adds if there is none. */
struct error *profile_intern_function(struct profile *profile,
				      const struct profile_function *function, uint32_t *out);
struct error *profile_intern_location(struct profile *profile,
				      const struct profile_location *location, uint32_t *out);

/* A new frame has no location yet. */
struct error *profile_intern_frame(struct profile *profile, uint32_t module, uint64_t address,
				   uint32_t generation, enum frame_origin origin, uint32_t *out);

/* Stacks are built from the outside in: a root, then a call for each frame. */
struct error *profile_intern_root(struct profile *profile, enum stack_end end, uint32_t *out);
struct error *profile_intern_call(struct profile *profile, uint32_t parent, uint32_t frame,
				  uint32_t *out);

/* The same in one step, from `count` frames with the innermost first. */
struct error *profile_intern_stack(struct profile *profile, enum stack_end end,
				   const uint32_t *frames, size_t count, uint32_t *out);

static inline uint32_t profile_activity_hash(struct profile_activity activity)
{
	uint64_t rest = (uint64_t)activity.syscall << 32 | activity.event << 3 | activity.state;
	return hash_u64(((uint64_t)activity.stack << 32 | activity.thread) + hash_u64(rest));
}

/* Adds to the total of the same activity. */
struct error *profile_add_total(struct profile *profile, const struct profile_total *total);

/* The same for samples. A stream of them goes faster through sample_sums.h. */
struct error *profile_add_samples(struct profile *profile, const struct profile_sample *samples,
				  size_t count);

/* Whether it has runs, and all are. */
bool profile_is_finished(const struct profile *profile);

/* Adds a note on the whole of a run. */
struct error *profile_add_note(struct profile *profile, uint32_t run, const char *reason,
			       const char *text, const char *advice);

struct error *profile_add_fact(struct profile *profile, uint32_t run, const char *key,
			       const char *value);

/* Gives a function for code without a name, which reads "[libfoo.so+0x1a40]". */
struct error *profile_intern_unnamed(struct profile *profile, uint32_t module, uint64_t address,
				     uint32_t *out);

/* Gives every frame that has no location one in an unnamed function at its own address. */
struct error *profile_locate_all_frames(struct profile *profile);

enum { PROFILE_MAX_CHAIN = 1024 };

/* Stores the inline chain of a frame's location, innermost first, and returns its length. */
static inline size_t profile_chain(const struct profile *profile, uint32_t location,
				   uint32_t chain[static PROFILE_MAX_CHAIN])
{
	size_t length = 0;
	for (; location != NO_INDEX && length < PROFILE_MAX_CHAIN;
	     location = profile->locations.items[location].caller)
		chain[length++] = location;
	return length;
}

static inline const struct profile_function *profile_function_at(const struct profile *profile,
								 uint32_t location)
{
	return &profile->functions.items[profile->locations.items[location].function];
}

static inline bool profile_module_is_state(const struct profile *profile, uint32_t module)
{
	return profile->modules.items[module].kind == PROFILE_MODULE_STATE;
}

/* A thread without a name of its own has its process's. */
static inline const char *profile_thread_name(const struct profile *profile, uint32_t row)
{
	const struct profile_thread *thread = &profile->threads.items[row];
	return profile_text(profile,
			    thread->name ?: profile->processes.items[thread->process].name);
}

/* The last part of a module's path. */
const char *profile_module_name(const struct profile *profile, uint32_t module);

/* Frees the memory that interning needs. The next call that interns builds it again. */
void profile_drop_indices(struct profile *profile);
