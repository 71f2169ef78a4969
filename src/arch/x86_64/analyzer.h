/* What the two users of the explorer share: analysis.c and switches.c. */
#pragma once

#include "arch/x86_64/explorer.h"

struct analyzer {
	bool has_tried_decoder;
	struct explorer explorer;
};

/* As `explore`. False also without a decoder. */
bool analyzer_explore(struct analyzer *analyzer, const struct code_place *place, uint64_t from,
		      unsigned flags, path_visitor *visit, void *context);

/* The machine at the place, as run from the function's start. False if it does not get there. */
bool analyzer_reach(struct analyzer *analyzer, const struct code_place *place,
		    struct frame_state *out);
