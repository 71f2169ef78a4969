/* All the code that a jitdump has announced, with when each piece came and went.
 *
 * Runtimes buffer their dumps, so records can arrive long after the samples that
 * they explain. Nothing is therefore forgotten, and every question has a time. */
#pragma once

#include "base/containers/id_map.h"
#include "base/containers/interner.h"
#include "base/error.h"
#include "base/io/buffer.h"
#include "binary/jitdump.h"
#include "symbols/provider.h"

struct jit_piece {
	uint64_t start, end;	   // run-time addresses
	uint64_t born, moved_away; // the second is UINT64_MAX while it stays
	uint64_t code_offset;	   // of its bytes in the dump
	struct bytes eh_frame;	   // may be empty; laid out as if it followed the code
	uint32_t name;		   // in `texts`
	uint32_t first_line, line_count;
};

struct jit_line {
	uint32_t offset, line, file;
};

/* A piece, in the list of those that have touched one page: the newest comes first. */
struct jit_link {
	uint32_t piece, older;
};

/* Zeroed, it is empty. */
struct jit_history {
	VEC(struct jit_piece) pieces; // in the dump's order
	VEC(struct jit_line) lines;
	VEC(struct jit_link) links;
	struct id_map first_links; // by page
	struct interner texts;
	uint64_t bytes_read;
	uint64_t links_followed; // while reading
	bool has_clock_times, has_header;
	bool has_unshifted_lines;

	// What awaits its load.
	struct bytes next_eh_frame;
	struct jitdump_record next_lines;
	struct buffer next_line_entries;
};

void jit_history_fini(struct jit_history *history);

/* Takes the whole records out of the dump's bytes from `bytes_read` on, and adds
 * their size to it. Those that are not timed by CLOCK_MONOTONIC count as made at `now`.
 * After an error, what was read before still holds. */
MUST_USE struct error *jit_history_read(struct jit_history *history, struct bytes more,
					uint64_t now);

/* The index of the piece that held an address at a time, or NO_INDEX. */
uint32_t jit_history_find(const struct jit_history *history, uint64_t runtime_addr, uint64_t time);

/* Its name, and the source of an address in it. */
struct symbol_frame jit_history_describe(const struct jit_history *history, uint32_t piece,
					 uint64_t runtime_addr);
