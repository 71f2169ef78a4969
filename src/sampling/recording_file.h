/* One file of a recording, from its first flush to its close. A rotating recording has many, and
 * finishes each on another thread, since looking up names must not hold up the samples. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "os/rotating_files.h"
#include "recorder/recorder.h"
#include "sampling/options.h"

struct recording_file {
	const struct record_options *options;
	struct rotating_files *rotation; // NULL unless it is one of those
	struct output_file output;
	struct profile *profile;
	struct profile_writer *writer; // NULL until it is begun

	// Private.
	struct naming naming;
	pthread_t finisher;
	bool has_finisher;
	atomic_bool is_finished;
	struct error *failure;
};

/* Opens it, with an empty profile. `name` is the program's. */
MUST_USE struct error *recording_file_new(const struct record_options *options, const char *name,
					  struct rotating_files *rotation,
					  struct recording_file **out);
void recording_file_free(struct recording_file *file);
DEFINE_AUTO(recording_file_free, struct recording_file)

/* The recorder writes to it from now on. */
MUST_USE struct error *recording_file_begin(struct recording_file *file, struct recorder *recorder);

/* After its last sample, and before the recorder goes on in another. */
MUST_USE struct error *recording_file_end(struct recording_file *file, struct recorder *recorder);

/* Names its frames and closes it: at once, or on another thread while `is_finished` is false. */
void recording_file_finish(struct recording_file *file, bool at_once);

/* Waits for that, and says how it went. */
MUST_USE struct error *recording_file_wait(struct recording_file *file);
