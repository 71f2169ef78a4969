/* Other profilers' recordings, told by their content.
 *
 * An importer fills a profile and its writer, and what comes out is one of our own files, in
 * memory. So timelines, filters and merging need not know of imports. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "symbols/settings/settings.h"

/* Maps the file at `path`, which may also be a pipe, or "-" for standard input. A foreign one is
 * converted first. Release *out with file_unmap. `settings` says where binaries are, and may be
 * NULL. Errors name the file. Safe on several threads. */
struct error *import_map(const char *path, const struct symbol_settings *settings,
			 struct bytes *out);
