/* The files that psrun and libpshwpc leave. None replaces one that exists: where a name is taken,
 * "-2" or the like goes before its suffix. */
#pragma once

#include <time.h>

#include "perfsuite/config.h"
#include "perfsuite/document.h"
#include "profile/profile.h"

/* Gives the reports what only the measuring process knows: the machine, the user, the local time
 * at which they began, the rank, and the annotation. */
MUST_USE struct error *ps_describe_here(struct ps_document *document,
					const struct ps_settings *settings, time_t began);

/* PREFIX[.THREAD].PID[.HOST], for the caller to free; NULL without memory. An empty prefix, or one
 * that ends in a slash, is followed by the command's name. */
char *ps_file_stem(const char *prefix, const struct ps_run *run, bool with_host);

/* STEM.xml or STEM.txt. The samples of a raw report must have their names. */
MUST_USE struct error *ps_save_report(struct ps_report *report, const struct ps_settings *settings,
				      const char *stem);

/* Creates STEM.sonde, empty. *path is for the caller to free. */
MUST_USE struct error *ps_create_companion(const char *stem, bool has_samples, char **path);

/* Fills it with the profile's tables, and with the totals of one thread. */
MUST_USE struct error *ps_fill_companion(const char *path, struct profile *profile, uint32_t tid);
