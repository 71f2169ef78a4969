/* Writes a profile to a file while it grows.
 *
 * The owner fills the profile's tables and hands samples to the writer. Each flush appends the rows
 * that are new or have changed since the last, then the samples, and never goes back: whenever the
 * process dies, the file holds a valid profile. docs/file-format.md describes the bytes. */
#pragma once

#include "profile/packer.h"
#include "profile/schema.h"

struct profile_writer;

/* Writes the file's header to `fd`. The profile, the descriptor and its name, which is for errors,
 * stay the caller's and must outlive the writer. */
struct error *profile_writer_new(struct profile *profile, int fd, const char *name,
				 struct profile_writer **out);

/* Does not flush. */
void profile_writer_free(struct profile_writer *writer);
DEFINE_AUTO(profile_writer_free, struct profile_writer)

/* Queues a sample for the file and adds it to the profile's totals. The rows that it refers to
 * must exist. A full queue is written out. */
struct error *profile_writer_add_sample(struct profile_writer *writer,
					const struct profile_sample *sample);

/* Queues a total that has no timeline. Unlike a sample, it leaves the profile's totals alone. */
struct error *profile_writer_add_total(struct profile_writer *writer,
				       const struct profile_total *total);

/* Writes out a packer's samples and totals, and empties it. They too leave the totals alone. */
struct error *profile_writer_add_packed(struct profile_writer *writer,
					struct profile_packer *packer);

/* Appends all that the file lacks, which takes a pass over the tables. To end a recording, set
 * PROFILE_RUN_FINISHED, flush, and close the descriptor. After an error the file keeps what earlier
 * flushes wrote, and takes no more. */
struct error *profile_writer_flush(struct profile_writer *writer);

/* Says that a row has changed, for profile_writer_flush_marked. */
struct error *profile_writer_mark(struct profile_writer *writer, enum table_id table, uint32_t row);

/* A flush that costs only what has changed: of the rows that the file has, it looks at the runs and
 * at those that were marked. */
struct error *profile_writer_flush_marked(struct profile_writer *writer);

/* The bytes written so far. */
uint64_t profile_writer_size(const struct profile_writer *writer);
