/* What every importer is given, and what they share: warnings, events and the limit on memory. */
#pragma once

#include "base/io/input_file.h"
#include "import/gzip_stream.h"
#include "profile/writer.h"
#include "symbols/settings/settings.h"

/* Events are looked up one by one. */
enum { IMPORT_MAX_EVENTS = 1024 };

struct import {
	const char *path;
	struct bytes file; // inflated, if it was in gzip
	// For import_read_more, in place of `file`, which then has at most the stored size.
	struct gzip_stream *inflater;
	struct input_file *plain;
	const struct symbol_settings *settings;
	struct profile *profile; // empty but for run 0
	struct profile_writer *writer;

	// Private.
	uint64_t most_memory; // for the tables
	uint64_t text_size;   // of the profile's first `texts_measured` strings
	uint32_t texts_measured;
	uint64_t all_samples, all_weight;
};

/* Appends the next `size` bytes of a stream, or fewer at its end. On ERROR_DAMAGED, all before the
 * damage is there. */
MUST_USE struct error *import_read_more(struct import *import, size_t size, struct buffer *out);

/* Tells the user of something that was left out: at once, and as a note of the profile. */
PRINTF_LIKE(4, 5)
struct error *import_warn(struct import *import, const char *reason, const char *advice,
			  const char *format, ...);

/* Appends an event, whose period is left to be worked out from the weights. */
struct error *import_add_event(struct import *import, struct bytes name, enum profile_unit unit);

/* Drops perf's ":ppp", "/period=1/" and the like, where the names stay distinct without. */
struct error *import_trim_event_names(struct import *import);

/* Call it for all that goes into the profile: it refuses sums that a view could not hold. */
struct error *import_count(struct import *import, uint64_t samples, uint64_t weight);

/* Compression and shared rows let a few bytes stand for many. This is how much memory a file of
 * that size may unpack to, its inflated contents and its tables together. */
uint64_t import_most_memory(size_t stored_size);
struct error *import_error_too_large(void);

/* Refuses if the profile's tables, and `besides` bytes of the importer's own, have outgrown that.
 * It is cheap enough for each sample. */
struct error *import_check_memory(struct import *import, uint64_t besides);
