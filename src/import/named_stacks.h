/* Rows for the formats whose frames come with names, and which tell little else. */
#pragma once

#include "base/containers/id_map.h"
#include "import/conversion.h"
#include "import/stack_text.h"

/* A name or path from the file. A format that refers to one many times keeps it, so that its length
 * costs only once. */
struct named_text {
	struct bytes bytes;
	uint64_t hash;		 // 0 until it is needed
	profile_string interned; // likewise
};

/* Zeroed but for `import`, it is ready. */
struct named_stacks {
	struct import *import;
	uint64_t own_memory;		      // the importer's, which counts against the limit
	VEC(uint32_t) frames;		      // the stack in hand, innermost first
	VEC(uint32_t) previous;		      // the rows of the stack before, outermost first
	struct id_map modules;		      // by path and build id
	VEC(struct profile_function) renamed; // only their names and flags count
	struct id_map renamed_rows;	      // by the names as they were
	struct hash_index processes, threads;
	struct bad_lines bad_lines;
};

void named_stacks_fini(struct named_stacks *stacks);

/* Here and below, a text that is unknown may be empty or NULL. */
struct error *named_module(struct named_stacks *stacks, struct named_text *path,
			   struct named_text *build_id, uint32_t *out);

struct named_call {
	struct named_text *name, *linkage_name, *file;
	uint32_t declared_line, line;
};

/* `calls` is the frame's inline chain, innermost first. `address` is 0 if it is unknown. */
struct error *named_frame(struct named_stacks *stacks, uint32_t module, uint64_t address,
			  const struct named_call *calls, size_t count, uint32_t *out);

/* Refuses a stack that is past the limit. */
struct error *named_check_depth(size_t frames);

/* Adds the next caller to the stack in hand. */
struct error *named_push(struct named_stacks *stacks, uint32_t frame);

struct named_thread {
	struct named_text *process_name, *name;
	uint32_t pid, tid, rank; // rank is NO_INDEX if there is none
};

struct error *named_thread(struct named_stacks *stacks, struct named_thread thread, uint32_t *out);

/* Makes the frames in hand the stack of an activity whose event is set, and forgets them. Our own
 * exports' "[cut: REASON]" and "[blocked: CALL]" get their meaning back. */
struct error *named_stack(struct named_stacks *stacks, enum stack_end end,
			  struct profile_activity *activity);

/* Adds a total that has no timeline. */
struct error *named_total(struct named_stacks *stacks, const struct profile_total *total);

/* Gives each module that the import has named its reason for lacking lines, and reports the bad
 * lines of a text. */
struct error *named_stacks_finish(struct named_stacks *stacks, const char *format);
