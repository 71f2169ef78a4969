/* A profile's samples as PerfSuite reports, which keep only the innermost frame of each. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"
#include "perfsuite/config.h"
#include "perfsuite/split.h"

/* What the reports are to say was sampled. */
struct ps_sampling {
	enum ps_kind kind; // raw or mapped
	const char *class, *event;
	struct profile_event source; // with the true period
	enum event_domain domain;    // samples outside it are left out
};

/* For a raw report of a profile that was recorded as `config` says. */
struct ps_sampling ps_sampling_as_configured(const struct ps_config *config,
					     const struct profile *profile);

/* Fills an empty document from the totals, all of one event, whose frames have their locations.
 * The reports borrow the profile's texts. A raw one lists every module that was loaded. */
MUST_USE struct error *ps_reports_of_samples(const struct profile *profile, struct ps_scope scope,
					     const struct ps_sampling *sampling,
					     struct ps_document *document);

/* Writes a multihwpcprofilereport, with a report for each thread that has samples. */
MUST_USE struct error *perfsuite_export(const struct view *view, FILE *stream);
