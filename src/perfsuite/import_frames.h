/* Gives the samples of PerfSuite reports their frames in a profile. */
#pragma once

#include "base/containers/interner.h"
#include "perfsuite/companion.h"
#include "symbols/module.h"

/* Set the first two, and zero the rest. */
struct frame_importer {
	struct profile *profile;
	const char *executable; // maps in place of the one that a report names; may be NULL

	struct companion companion;
	struct interner module_keys; // numbered as the profile's modules are
	// The last few files whose addresses had to be tried, each in the place of its number.
	struct opened_module {
		struct module *module;
		uint32_t row;
	} opened[64];
	struct id_map notes;
};

void frame_importer_fini(struct frame_importer *importer);

/* Sets each sample's `frame`. That has a location if the report or its companion has the name. */
MUST_USE struct error *frame_importer_add(struct frame_importer *importer,
					  struct ps_report *report);

/* A frame for samples that are in no module. */
MUST_USE struct error *frame_importer_add_stray(struct frame_importer *importer, uint32_t *out);
