/* Other profilers' recordings, told by their content.
 *
 * An importer fills a profile and its writer, and what comes out is one of our own files, in
 * memory. So timelines, filters and merging need not know of imports. */
#pragma once

#include "profile/writer.h"
#include "symbols/settings.h"

/* Maps the file at `path`, which may also be a pipe, or "-" for standard input. A foreign one is
 * converted first. Release *out with file_unmap. `settings` says where binaries are, and may be
 * NULL. Errors name the file. Safe on several threads. */
struct error *import_map(const char *path, const struct symbol_settings *settings,
			 struct bytes *out);

/* What an importer is given. */
struct import {
	const char *path;
	struct bytes file;
	const struct symbol_settings *settings;
	struct profile *profile; // empty but for run 0
	struct profile_writer *writer;
};

/* Tells the user of something that was left out: at once, and as a note of the profile. */
PRINTF_LIKE(4, 5)
struct error *import_warn(struct import *import, const char *reason, const char *advice,
			  const char *format, ...);

/* Events are 16-bit numbers, and are looked up one by one. */
enum { IMPORT_MAX_EVENTS = 1024 };

/* Appends an event, whose period is left to be worked out from the weights. */
struct error *import_add_event(struct import *import, struct bytes name, enum profile_unit unit);

/* For perf's names: drops ":ppp", "/period=1/" and the like, where the names stay distinct without.
 */
struct error *import_trim_event_names(struct import *import);
