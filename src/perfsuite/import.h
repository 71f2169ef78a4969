/* PerfSuite's reports as a profile. Each process is a run, and each report one of its threads. The
 * processes of a document of several are ranks, in their order, unless it says otherwise. */
#pragma once

#include "base/bytes.h"
#include "perfsuite/document.h"
#include "profile/profile.h"
#include "symbols/settings/settings.h"

/* True for any XML, so that the error for another kind can say what it is. */
bool perfsuite_is(struct bytes file);

/* The profile has totals or counts, and no time line. Errors begin with "PATH:LINE: ". */
MUST_USE struct error *perfsuite_import(struct bytes file, const char *path, struct profile **out);

/* Turns the raw reports into mapped ones. `executable`, which may be NULL, is mapped against in
 * place of the program's own file. What the names rest on, and why any are missing, is logged. */
MUST_USE struct error *ps_document_map(struct ps_document *document, const char *executable,
				       const struct symbol_settings *settings);

/* Gives the sample the names of a frame that has a location. They stay the profile's. */
void ps_sample_name(struct ps_sample *sample, const struct profile *profile, uint32_t frame);
