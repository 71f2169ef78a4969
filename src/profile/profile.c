#include "profile/profile.h"

#include <inttypes.h>
#include <limits.h>

#include "base/text/text.h"

/* The leading bytes of a row by which it is interned. None of them is padding. */
enum {
	FUNCTION_KEY = sizeof(struct profile_function),
	LOCATION_KEY = sizeof(struct profile_location),
	FRAME_KEY = offsetof(struct profile_frame, location),
	STACK_KEY = sizeof(struct profile_stack),
	TOTAL_KEY = sizeof(struct profile_activity),
};
_Static_assert(FUNCTION_KEY == 40 && TOTAL_KEY == 16, "keys are compared as bytes");

struct error *profile_new(struct profile **out)
{
	AUTO(profile_free) struct profile *profile = calloc(1, sizeof(*profile));
	if (!profile || !vec_push(&profile->strings, ""))
		return error_no_memory();
	*out = TAKE(profile);
	return NULL;
}

void profile_drop_indices(struct profile *profile)
{
	struct row_index *indices[] = {
		&profile->string_index,	   &profile->function_index,  &profile->location_index,
		&profile->frame_index,	   &profile->stack_index,     &profile->total_index,
		&profile->module_index,	   &profile->part_indices[0], &profile->part_indices[1],
		&profile->part_indices[2], &profile->part_indices[3],
	};
	for (size_t i = 0; i < COUNT_OF(indices); i++) {
		hash_index_fini(&indices[i]->hashes);
		indices[i]->rows_seen = 0;
	}
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	void *tables[] = {
		&profile->runs,	     &profile->events,	  &profile->processes, &profile->threads,
		&profile->modules,   &profile->mappings,  &profile->notes,     &profile->facts,
		&profile->counts,    &profile->marks,	  &profile->sizes,     &profile->strings,
		&profile->functions, &profile->locations, &profile->frames,    &profile->stacks,
		&profile->totals,    &profile->waits,
	};
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		vec_fini(tables[i]);
	profile_drop_indices(profile);
	arena_fini(&profile->text);
	free(profile);
}

static uint32_t find_string(const struct profile *profile, const char *bytes, size_t size,
			    uint32_t hash)
{
	hash_index_each(row, &profile->string_index.hashes, hash) {
		const char *text = profile_text(profile, row);
		if (strncmp(text, bytes, size) == 0 && !text[size])
			return row;
	}
	return NO_INDEX;
}

struct error *profile_intern_bytes(struct profile *profile, const char *bytes, size_t size,
				   profile_string *out)
{
	size = size ? strnlen(bytes, size) : 0;
	if (!size) {
		*out = 0;
		return NULL;
	}
	struct row_index *index = &profile->string_index;
	for (; index->rows_seen < profile->strings.count; index->rows_seen++) {
		const char *text = profile_text(profile, index->rows_seen);
		size_t length = strlen(text);
		uint32_t hash = hash_bytes(text, length);
		if (find_string(profile, text, length, hash) == NO_INDEX &&
		    !hash_index_add(&index->hashes, hash, index->rows_seen))
			return error_no_memory();
	}
	uint32_t hash = hash_bytes(bytes, size), row = find_string(profile, bytes, size, hash);
	if (row == NO_INDEX) {
		const char *copy = arena_copy(&profile->text, bytes, size);
		if (!copy || !vec_push(&profile->strings, copy) ||
		    !hash_index_add(&index->hashes, hash, index->rows_seen))
			return error_no_memory();
		row = index->rows_seen++;
	}
	*out = row;
	return NULL;
}

struct error *profile_intern_string(struct profile *profile, const char *text, profile_string *out)
{
	return profile_intern_bytes(profile, text, text ? strlen(text) : 0, out);
}

static inline uint32_t hash_key(const void *key, size_t size)
{
	uint64_t hash = 0;
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word = 0;
		memcpy(&word, (const char *)key + at, MIN(size - at, sizeof(word)));
		hash = hash_u64(hash + word);
	}
	return hash;
}

/* Gives the row with this key. If there is none it gives rows_seen, which it has put in the index,
 * or NO_INDEX without memory. */
static inline __attribute__((always_inline)) uint32_t find_or_add(struct row_index *index,
								  const char *rows, size_t row_size,
								  const void *key, size_t key_size)
{
	uint32_t hash = hash_key(key, key_size);
	hash_index_each(row, &index->hashes, hash)
		if (memcmp(rows + row * row_size, key, key_size) == 0)
			return row;
	return hash_index_add(&index->hashes, hash, index->rows_seen) ? index->rows_seen : NO_INDEX;
}

/* The same, once the index has caught up with `count` rows. */
static inline __attribute__((always_inline)) uint32_t
find_or_index(struct row_index *index, const char *rows, uint32_t count, size_t row_size,
	      const void *key, size_t key_size)
{
	for (; UNLIKELY(index->rows_seen < count); index->rows_seen++)
		if (find_or_add(index, rows, row_size, rows + index->rows_seen * row_size,
				key_size) == NO_INDEX)
			return NO_INDEX;
	uint32_t row = find_or_add(index, rows, row_size, key, key_size);
	index->rows_seen += row == count;
	return row;
}

/* Stores in *out the index of the row with the key of `row`, which is added if there is none. */
#define INTERN(table, index, row, key_size, out)                                               \
	({                                                                                     \
		uint32_t found_ =                                                              \
			!vec_reserve(table, 1)                                                 \
				? NO_INDEX                                                     \
				: find_or_index(index, (char *)(table)->items, (table)->count, \
						sizeof(row), &(row), key_size);                \
		if (found_ == (table)->count)                                                  \
			(table)->items[(table)->count++] = (row);                              \
		*(out) = found_;                                                               \
		found_ == NO_INDEX ? error_no_memory() : NULL;                                 \
	})

struct error *profile_intern_function(struct profile *profile,
				      const struct profile_function *function, uint32_t *out)
{
	struct profile_function row = *function;
	return INTERN(&profile->functions, &profile->function_index, row, FUNCTION_KEY, out);
}

struct error *profile_intern_location(struct profile *profile,
				      const struct profile_location *location, uint32_t *out)
{
	struct profile_location row = *location;
	return INTERN(&profile->locations, &profile->location_index, row, LOCATION_KEY, out);
}

struct error *profile_intern_frame(struct profile *profile, uint32_t module, uint64_t address,
				   uint32_t generation, enum frame_origin origin, uint32_t *out)
{
	struct profile_frame row = {.address = address,
				    .module = module,
				    .generation = generation,
				    .origin = origin,
				    .location = NO_INDEX,
				    .loop = NO_INDEX};
	return INTERN(&profile->frames, &profile->frame_index, row, FRAME_KEY, out);
}

struct error *profile_intern_call(struct profile *profile, uint32_t parent, uint32_t frame,
				  uint32_t *out)
{
	struct profile_stack row = {.parent = parent, .frame = frame};
	return INTERN(&profile->stacks, &profile->stack_index, row, STACK_KEY, out);
}

struct error *profile_intern_root(struct profile *profile, enum stack_end end, uint32_t *out)
{
	return profile_intern_call(profile, NO_INDEX, end, out);
}

struct error *profile_intern_stack(struct profile *profile, enum stack_end end,
				   const uint32_t *frames, size_t count, uint32_t *out)
{
	TRY(profile_intern_root(profile, end, out));
	while (count--)
		TRY(profile_intern_call(profile, *out, frames[count], out));
	return NULL;
}

struct error *profile_add_total(struct profile *profile, const struct profile_total *total)
{
	struct profile_total empty = {.activity = total->activity};
	uint32_t row;
	TRY(INTERN(&profile->totals, &profile->total_index, empty, TOTAL_KEY, &row));
	profile->totals.items[row].samples += total->samples;
	profile->totals.items[row].weight += total->weight;
	return NULL;
}

struct error *profile_add_samples(struct profile *profile, const struct profile_sample *samples,
				  size_t count)
{
	for (; count--; samples++)
		TRY(profile_add_total(
			profile, &(struct profile_total){samples->activity, 1, samples->weight}));
	return NULL;
}

bool profile_is_finished(const struct profile *profile)
{
	vec_each(run, &profile->runs)
		if (!(run->flags & PROFILE_RUN_FINISHED))
			return false;
	return profile->runs.count;
}

struct error *profile_add_note(struct profile *profile, uint32_t run, const char *reason,
			       const char *text, const char *advice)
{
	struct profile_note note = {.run = run};
	TRY(profile_intern_string(profile, reason, &note.reason));
	TRY(profile_intern_string(profile, text, &note.text));
	TRY(profile_intern_string(profile, advice, &note.advice));
	return vec_push(&profile->notes, note) ? NULL : error_no_memory();
}

struct error *profile_add_fact(struct profile *profile, uint32_t run, const char *key,
			       const char *value)
{
	struct profile_fact fact = {.run = run};
	TRY(profile_intern_string(profile, key, &fact.key));
	TRY(profile_intern_string(profile, value, &fact.value));
	return vec_push(&profile->facts, fact) ? NULL : error_no_memory();
}

const char *profile_module_name(const struct profile *profile, uint32_t module)
{
	profile_string path = profile->modules.items[module].path;
	return path ? text_base_name(profile_text(profile, path)) : "[unknown]";
}

struct error *profile_intern_unnamed(struct profile *profile, uint32_t module, uint64_t address,
				     uint32_t *out)
{
	const char *owner = profile_module_name(profile, module);
	int length = (int)strnlen(owner, NAME_MAX);
	if (owner[0] == '[' && owner[length - 1] == ']') {
		owner++;
		length -= 2;
	}
	AUTO(free) char *name = text_format("[%.*s+0x%" PRIx64 "]", length, owner, address);
	if (!name)
		return error_no_memory();
	struct profile_function function = {
		.address = address, .module = module, .flags = PROFILE_FUNCTION_UNNAMED};
	TRY(profile_intern_string(profile, name, &function.name));
	return profile_intern_function(profile, &function, out);
}

struct error *profile_locate_all_frames(struct profile *profile)
{
	vec_each(frame, &profile->frames) {
		if (frame->location != NO_INDEX)
			continue;
		struct profile_location location = {.caller = NO_INDEX};
		TRY(profile_intern_unnamed(profile, frame->module, frame->address,
					   &location.function));
		TRY(profile_intern_location(profile, &location, &frame->location));
	}
	return NULL;
}
