/* Gives the frames of a profile their functions, lines and inline chains, and
 * its modules the reason for whatever stays unknown.
 *
 * Only modules that have frames are opened. They are read in parallel, and their
 * answers are then entered in the order of the rows, so the result is the same
 * on any number of cores. */
#pragma once

#include "process/resolve_maps.h"
#include "profile/profile.h"
#include "symbols/maps/kernel_symbols.h"
#include "symbols/module.h"

/* What a recorder has kept for one module. */
struct held_source {
	struct module *module; // NULL to have the file looked for
	int perf_map_fd;       // or -1, as it becomes once it is taken; see symbols/maps/map_file.h
};

/* Zeroed, it names the frames that have no location, from files found by path and build id. */
struct resolve_options {
	const struct symbol_settings *settings; // NULL for the defaults

	/* Also reconsiders frames that have a location, where a better source has appeared since
	 * or the settings give one. No answer is replaced by a poorer one. */
	bool again;

	/* Also finds the loops of named frames that lack them. New frames get theirs anyway. */
	bool wants_loops;
	uint16_t vector_bits; // of the scalable vectors that the program ran with, if that is known

	/* With this set, maps of run-time addresses are applied too, to the frames that the totals
	 * use. It must be zeroed, and receives what the timeline's samples need. */
	struct stack_splits *splits;

	/* Optional: gives a descriptor, or -1, for a perf map that may have been written since the
	 * recording. It is asked for each module of generated code that lacks names. */
	int (*open_later_perf_map)(const struct profile *profile, uint32_t module_row);

	/* Optional: told of each file that was refused as another build. */
	void (*refused)(void *context, const char *message);
	void *context;

	/* For a recorder; otherwise NULL. The second also says that the running kernel is the
	 * profile's. */
	struct held_source *held; // by module
	struct kernel_symbols *kernel_symbols;
};

/* A file that is missing or damaged is no error: it is the module's reason. */
MUST_USE struct error *resolve_profile(struct profile *profile,
				       const struct resolve_options *options);
