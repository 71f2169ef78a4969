/* What the code around some addresses shows. Finding that touches no profile, so batches of
 * addresses can go to several threads. */
#pragma once

#include "base/containers/vec.h"
#include "profile/rows.h"
#include "symbols/module.h"

/* Loops further in count as the one around them. Views follow a nest no further either. */
enum { DEEPEST_NEST = 64 };

struct frame_address {
	uint64_t elf_addr;
	uint32_t frame;
	uint32_t origin; // the frame's

	// What is found:
	uint32_t loop;	     // of its batch, or NO_INDEX
	uint32_t build_flag; // of enum profile_function_flag, or 0
	uint16_t work;	     // enum profile_work
	uint16_t vector_bits;
};

struct found_loop {
	uint32_t parent; // an earlier one, or NO_INDEX
	const char *file;
	uint32_t line, end_line; // 0 without lines
	uint64_t start, end;
	bool has_inner;
	uint32_t inline_depth; // of the function that it was written in; 0 if that is not inlined
	uint64_t inlined_addr; // of an instruction of that function
};

struct code_batch {
	struct module *module;
	struct frame_address *frames; // by address
	uint32_t count;
	VEC(struct found_loop) loops; // those around the frames
};

/* Frames whose code cannot be read stay PROFILE_WORK_UNREAD. */
MUST_USE struct error *code_facts_find(struct code_batch *batch);
