/* What a raw profile's pc means. PerfSuite never said, so for its own files each module is read
 * in the way that puts the most samples inside functions. */
#pragma once

#include "perfsuite/document.h"
#include "symbols/module.h"

struct pc_reading {
	uint64_t bias;	  // pc less the address in the file
	const char *name; // "pc - offset"
	bool is_tied;	  // another that gives other addresses fits as well
};

struct pc_reading pc_reading_choose(struct module *module, uint64_t offset,
				    const struct ps_sample *samples, size_t count);
