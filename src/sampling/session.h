/* One recording, from launch to a closed file.
 *
 * A session takes over the process: it blocks signals, raises the limit on
 * open files and gives up standard input and output. Make one before any thread. */
#pragma once

#include "os/launcher.h"
#include "profile/profile.h"
#include "sampling/options.h"

struct session;

struct session_result {
	struct profile *profile; // the session's, with its symbols; the last, if it rotated
	const char *path;	 // likewise, and then that of the folder
	uint64_t file_size;
	uint64_t file_count; // that a rotating recording has written; otherwise 0
};

/* Readies everything short of running the program. */
MUST_USE struct error *session_new(const struct record_options *options, struct session **out);
void session_free(struct session *session);
DEFINE_AUTO(session_free, struct session)

/* Runs the program. If that fails, *status is a shell's: 126 or 127. */
MUST_USE struct error *session_start(struct session *session, int *status);

/* Records to the end. After an error the program runs on, and what was flushed stays valid. */
MUST_USE struct error *session_record(struct session *session, struct session_result *out);

/* Waits for a launched program that has outlasted the recording, and says how it ended. */
struct launch_ending session_wait(struct session *session);
