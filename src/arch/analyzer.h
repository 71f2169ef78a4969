/* What the architectures' analyses share. Private to this folder. */
#pragma once

#include "arch/explorer.h"

struct analyzer {
	bool has_tried_decoder;
	struct decoder *decoder; // x86-64's
	struct explorer explorer;
};

/* As `explore`. False also without a decoder. */
bool analyzer_explore(struct analyzer *analyzer, const struct code_place *place, uint64_t from,
		      unsigned flags, path_visitor *visit, void *context);

struct place_search {
	const struct code_place *place;
	bool has_machine;
	struct frame_state frame; // at the place, or else at the first dispatch
};

/* Runs the machine from `from`, if that is not 0. False if it does not get to the place. */
bool analyzer_find_place(struct analyzer *analyzer, uint64_t from, struct place_search *search);

/* The same from the function's start. */
bool analyzer_reach(struct analyzer *analyzer, const struct code_place *place,
		    struct frame_state *out);

/* A RULE_GUESS for a machine that was run from its function's start. False if it has lost track of
 * the frame or of the return address. */
bool analyzer_rule_at(const struct code_place *place, const struct frame_state *frame,
		      struct unwind_rule *out);

/* `otherwise` is its kind if the function is not seen to have set a frame pointer. */
struct frame_size analyzer_frame_size(struct analyzer *analyzer, const struct code_place *place,
				      enum frame_size_kind otherwise);
