/* Debug files from the servers named in DEBUGINFOD_URLS.
 *
 * libdebuginfod brings curl and a TLS library, which take longer to load than
 * most of our commands take to run, so it is loaded only for a request. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include <stdbool.h>

/* Whether DEBUGINFOD_URLS names a server. */
bool debuginfod_is_wanted(void);

/* Loads libdebuginfod. NULL if it can be used, or else the reason. */
const char *debuginfod_missing(void);

/* Gives the path of the file in libdebuginfod's cache, for the caller to free,
 * after a download if need be. `name` is for the progress messages. A server
 * that is silent for DEBUGINFOD_TIMEOUT seconds (10) ends all further requests.
 * Safe on several threads. */
MUST_USE struct error *debuginfod_fetch(struct bytes build_id, const char *name, char **path);
