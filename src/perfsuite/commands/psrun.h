/* The parts of psrun: counting, profiling, and the files that both leave. */
#pragma once

#include "os/launcher.h"
#include "perfsuite/config.h"
#include "perfsuite/split.h"

struct psrun {
	char *const *command;
	struct ps_settings settings;
	struct ps_config config;
	struct ps_scope scope;
	char *companion;  // the .sonde file; named after psrun's own pid until the command's is
			  // known
	bool has_started; // the command
	struct launch_ending ending; // the command's
};

MUST_USE struct error *psrun_count(struct psrun *psrun);
MUST_USE struct error *psrun_profile(struct psrun *psrun);

/* Creates the companion, which shows before the command starts that files can be written. */
MUST_USE struct error *psrun_begin_files(struct psrun *psrun);

/* Gives the companion its last name, and writes a file for each report. */
MUST_USE struct error *psrun_save(struct psrun *psrun, const struct profile *profile,
				  struct ps_document *document);
