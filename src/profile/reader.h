/* Reads a profile's file: the tables at once, and the samples as a stream, as often as wanted.
 *
 * Any prefix of a file is a profile. Damage is skipped and the rest is used, so the only errors are
 * a file that is no profile at all, one that needs a newer reader, and one past limits.h. */
#pragma once

#include "base/bytes.h"
#include "profile/thread_totals.h"

struct profile_reader;

/* Gets the samples in batches, in the order of the file, which within a thread is that of time.
 * It may change them. An error ends the stream. Calls come one at a time, on any thread. */
typedef struct error *sample_visitor(void *context, struct profile_sample *samples, size_t count);

/* Whether the bytes are a profile, or the beginning of one. */
bool profile_file_is(struct bytes file);

/* The run of a recording's file, as it was last written, at a fraction of the cost of reading all.
 * It stays zeroed if there is none. Its strings are not to be used. */
struct error *profile_file_peek_run(struct bytes file, struct profile_run *out);

/* Gives a new profile, in which every reference is valid. Its totals are only those that have no
 * timeline. They and the summary go to `packed` instead, unless that is NULL. That and `file` must
 * outlive the reader; the profile need not. */
struct error *profile_reader_new(struct bytes file, struct thread_totals *packed,
				 struct profile **profile, struct profile_reader **out);
void profile_reader_free(struct profile_reader *reader);
DEFINE_AUTO(profile_reader_free, struct profile_reader)

struct error *profile_reader_stream(struct profile_reader *reader, sample_visitor *visit,
				    void *context);

/* Adds the totals of all samples to the reader's profile, from the file's summary, and sets *added.
 * Where it has none, or none that can be trusted, the samples must be streamed instead. */
struct error *profile_reader_add_summary(struct profile_reader *reader, struct profile *profile,
					 bool *added);

/* About how many bytes of the file have been streamed, to show progress by. */
size_t profile_reader_position(const struct profile_reader *reader);

struct profile_damage {
	size_t offset, size; // of the first place, and of all that was skipped; size 0: none
	size_t cut_offset;   // of a last chunk that is not all there, or 0
};

/* What has been found so far. */
struct profile_damage profile_reader_damage(const struct profile_reader *reader);
