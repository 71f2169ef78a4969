/* One file that is being read, whatever its format. Each input is used by one thread at a time, and
 * several are read at once. */
#pragma once

#include "analysis/filter/window.h"
#include "load/old_time.h"
#include "profile/merge.h"
#include "profile/reader.h"
#include "symbols/settings/settings.h"

struct input {
	const char *path;
	const char *folder;		       // that it was found in; NULL if the user named it
	const struct symbol_settings *symbols; // for an import that needs binaries; may be NULL
	bool packs_totals;		       // see `packed`
	struct bytes file;
	struct profile *profile;		// its own, until that has been joined to the others
	struct profile_reader *reader;		// NULL if its format has no timeline
	sample_list old_time;			// follows the reader's samples
	struct profile_renumbering renumbering; // from its rows to those of the joined profile
	struct error *error;			// why it cannot be used

	struct thread_totals
		packed; // takes the place of its profile's totals, if that is asked for
	// For load.c.
	struct window window;
	VEC(uint64_t) outside_window;	   // weights, by its own events
	bool has_untimed;		   // totals that come from no samples
	VEC(struct profile_total) untimed; // those, for loaded_write()
};

static inline struct thread_totals *input_packed(struct input *input)
{
	return input->packs_totals ? &input->packed : NULL;
}

/* Reads the tables of `path`, whose format is told by its content. Errors name the file. */
struct error *input_read(struct input *input);

/* As profile_file_peek_run, before input_read. It leaves any trouble with the file to that. */
struct error *input_peek_run(const struct input *input, struct profile_run *out);

/* Streams its samples as they are in the file, if it has any. */
struct error *input_stream(struct input *input, sample_visitor *visit, void *context);

/* Adds its samples to its profile's totals from the file's own summary, if it has a whole one. */
struct error *input_add_summary(struct input *input, bool *is_summed);

/* Gives back the memory of a large file's pages. Any that are needed again come from the cache. */
void input_release_pages(const struct input *input);

/* Adds to a profile the damage that has been found in the file, and logs it. `run` is the file's.
 */
struct error *input_note_damage(const struct input *input, struct profile *profile, uint32_t run);

/* Frees all but its names. */
void input_close(struct input *input);
